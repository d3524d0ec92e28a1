package finding

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestOnlyNewsChangesAResult(t *testing.T) {
	start := time.Unix(1e9, 0)
	gate := v1alpha1.Gate{Name: "a"}
	for _, c := range []struct {
		name          string
		first, second Finding
		isNews        bool
	}{
		{"another good sample", Pass("gave 1"), Pass("gave 2"), false},
		{"another verdict", Pass("gave 1"), Fail("gave 9"), true},
		{"another port", Unknown("read 127.0.0.1:40001 after 12ms"), Unknown("read 127.0.0.1:40007 after 3ms"), false},
		{"another status code", Unknown("status 401"), Unknown("status 503"), true},
		{"the same deadline", AtWork(start, "waiting"), AtWork(start.Add(time.Millisecond), "waiting"), false},
		{"another deadline", AtWork(start, "waiting"), AtWork(start.Add(time.Hour), "waiting"), true},
		{"no deadline", AtWork(start, "waiting"), Unknown("waiting"), true},
	} {
		t.Run(c.name, func(t *testing.T) {
			first := c.first.Result(gate, nil, start)
			later := start.Add(time.Minute)
			expected := first
			if c.isNews {
				expected = c.second.Result(gate, nil, later)
			}
			NewWithT(t).Expect(c.second.Result(gate, &first, later)).To(Equal(expected))
		})
	}
}
