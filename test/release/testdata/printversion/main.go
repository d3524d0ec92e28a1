// Command printversion prints the version as fleetwright does, and builds much faster.
package main

import (
	"fmt"

	"github.com/fleetwright/fleetwright/internal/common/version"
)

func main() {
	fmt.Println(version.String())
}
