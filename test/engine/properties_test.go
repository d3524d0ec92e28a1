package engine

// This file checks what must hold after every history:
//
//  1. Ready means that the cluster holds the revision.
//  2. No object that holds data is ever deleted.
//  3. A pass over a converged slot writes nothing.

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// syncAndCheck checks the first property, and reports whether the slot is Ready. The engine may
// be behind only if somebody else has written, and then only until its watch reports that.
func (f *fixture) syncAndCheck(s *slot, injected fault) bool {
	// A slot can take an object that the other slot still lists.
	f.otherSlot(s).disturbed = true

	deadline := time.After(watchTimeout)
	result := f.sync(s, injected)
	for result.Phase == condition.Ready {
		difference := f.difference(s, result.Retained)
		if difference == "" {
			s.disturbed = false
			return true
		}
		if !s.disturbed {
			f.fail("%s is Ready, but %s", s.name, difference)
		}

		var retry <-chan time.Time
		if result.RetryAfter > 0 {
			retry = time.After(100 * time.Millisecond)
		}
		select {
		case <-s.woken:
		case <-retry:
		case <-deadline:
			f.fail("%s stays Ready, but %s", s.name, difference)
		}
		result = f.sync(s, noFault)
	}
	return false
}

// difference says how the cluster differs from a slot's revision, or returns "".
func (f *fixture) difference(s *slot, retained []v1alpha1.RetainedObject) string {
	for _, name := range objectNames {
		live := f.live(name)
		isInSlot := live != nil && live.GetLabels()[v1alpha1.SlotLabel] == s.name
		variant := s.current()[name]
		if variant == absent {
			isListed := slices.ContainsFunc(retained, func(object v1alpha1.RetainedObject) bool { return object.Name == name })
			if isInSlot != isListed {
				return fmt.Sprintf("%s has left: it is there %t, and listed as retained %t", name, isInSlot, isListed)
			}
			continue
		}
		if !isInSlot {
			return name + " is missing"
		}

		desired := objectOf(f.namespace, name, variant)
		for _, path := range testObjects[name].content {
			actual, _, _ := unstructured.NestedFieldNoCopy(live.Object, path...)
			wanted, _, _ := unstructured.NestedFieldNoCopy(desired.Object, path...)
			if !reflect.DeepEqual(actual, wanted) {
				return fmt.Sprintf("%s has %v at %v, and not %v", name, actual, path, wanted)
			}
		}
	}
	return ""
}

// checkData checks the second property: a protected object keeps its UID.
func (f *fixture) checkData() {
	for _, name := range objectNames {
		uid, existed := f.protected[name]
		if !existed && !testObjects[name].protected {
			continue
		}
		live := f.live(name)
		if existed && (live == nil || live.GetUID() != uid) {
			f.fail("%s held data, and was deleted", name)
		}
		if live != nil {
			f.protected[name] = live.GetUID()
		}
	}
}

// converge lets the faults stop. Both slots must then become Ready, and the third property
// must hold, after a restart too.
func (f *fixture) converge() {
	f.deliverLateWrites()
	readyInARow := 0
	for round := 0; readyInARow < 3; round++ {
		isReady := f.syncAndCheck(f.slots[round%2], noFault)
		if isReady {
			readyInARow++
		} else {
			readyInARow = 0
		}
		if round == 12 {
			f.fail("the slots do not become Ready")
		}
	}

	f.checkNoWrites()
	f.restart()
	f.checkNoWrites()
}

func (f *fixture) checkNoWrites() {
	for _, s := range f.slots {
		result := f.sync(s, noFault)
		if result.Phase != condition.Ready || f.injector.writes > 0 {
			f.fail("a pass over converged %s made %d writes, and is %s", s.name, f.injector.writes, result.Phase)
		}
	}
}
