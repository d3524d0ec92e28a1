// Package version tells which Fleetwright a program is.
package version

import "runtime/debug"

// release is set by the linker, for make release.
var release string

// String is the release, or else the module version that this program was built from.
func String() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
