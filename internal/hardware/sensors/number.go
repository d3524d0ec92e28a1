package sensors

import (
	"math"
	"strconv"
	"strings"
)

// number is a JSON field that devices also fill with null, "N/A" or a quoted number.
type number struct {
	value *float64
}

func (n *number) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(text), `" `), 64)
	isFinite := err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)

	n.value = nil
	if isFinite {
		n.value = &value
	}
	return nil
}

// within returns the value, or nil if it is out of range. Devices use impossible
// values to say that they have no reading.
func (n number) within(lowest, highest float64) *float64 {
	if n.value == nil || *n.value < lowest || *n.value > highest {
		return nil
	}
	return n.value
}
