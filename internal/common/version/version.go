// Package version reports the version of the running program.
package version

import "runtime/debug"

// release is set by the linker in "make release".
var release string

// String returns the release, or else the module version that this program was built from.
func String() string {
	if release != "" {
		return release
	}
	build, ok := debug.ReadBuildInfo()
	if ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
