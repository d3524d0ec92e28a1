package names

// NoNetworkPlugin is in the kubelet's message for a Node that is not Ready for want of a CNI plugin.
const NoNetworkPlugin = "NetworkPluginNotReady"
