// Package spoke has no code. Its folder holds what fleetwright-spoke runs in workload
// clusters, and the formats that the hub shares with it.
//
//   - collector polls sensors or DCGM exporters, and sets a condition on Nodes.
//   - nodecondition builds the patches that set and clear that condition.
//   - cniinstall installs CNI plugins and configs on a node.
//   - cniconfig validates those configs, and encodes them for delivery.
//
// Of this repository, these packages may import only each other, api, internal/common
// and internal/hardware. The spoke links no hub code: no controller, no other folder
// of internal, not remote and not Cluster API.
package spoke
