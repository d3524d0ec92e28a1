//go:build !race

package manifest

import "testing"

// These tests parse hundreds of megabytes in one goroutine. The race detector would take minutes
// over them and find nothing, so limits_test.go has the same cases with less room left.

func TestFullSizeInputBeyondALimitIsRefusedInBoundedMemory(t *testing.T) {
	expectOversizedInputsToBeRefused(t, fullSize)
}

func TestAFullSizeListCostsInProportion(t *testing.T) {
	expectListToCostInProportion(t, 12)
}
