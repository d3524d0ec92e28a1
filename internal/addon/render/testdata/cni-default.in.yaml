kind: CNIPluginSet
spec: {}
