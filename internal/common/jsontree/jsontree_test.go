package jsontree

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
)

// randomValue draws from few values, so that two trees have much in common.
func randomValue(random *rand.Rand, depth int) any {
	leaves := []any{nil, "a", "b", int64(1), float64(1), true, map[string]any(nil), []any(nil)}
	switch {
	case depth == 0 || random.IntN(3) == 0:
		return leaves[random.IntN(len(leaves))]
	case random.IntN(2) == 0:
		return randomObject(random, depth-1)
	}
	list := []any{}
	for range random.IntN(3) {
		list = append(list, randomValue(random, depth-1))
	}
	return list
}

func randomObject(random *rand.Rand, depth int) map[string]any {
	object := map[string]any{}
	for range random.IntN(3) {
		object[[]string{"x", "y"}[random.IntN(2)]] = randomValue(random, depth)
	}
	return object
}

func TestSharingChangesNoContent(t *testing.T) {
	g := NewWithT(t)
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // The seed makes the test repeatable.
	for range 20000 {
		object := randomObject(random, 3)
		like := randomObject(random, 3)
		objectBefore := runtime.DeepCopyJSON(object)
		likeBefore := runtime.DeepCopyJSON(like)

		shared, ownBytes := Share(object, like)
		g.Expect(ownBytes == 0).To(Equal(reflect.DeepEqual(object, like)))
		g.Expect(shared).To(Equal(objectBefore))
		g.Expect(object).To(Equal(objectBefore))
		g.Expect(like).To(Equal(likeBefore))
	}
}

func TestOnlyWhatDiffersTakesMemory(t *testing.T) {
	g := NewWithT(t)
	newObject := func(name string) map[string]any {
		return map[string]any{"name": name, "spec": map[string]any{"script": strings.Repeat("x", 10000)}}
	}
	like := newObject("one")

	_, alone := Share(newObject("two"), nil)
	g.Expect(alone).To(BeNumerically(">", 10000))

	shared, own := Share(newObject("two"), like)
	g.Expect(own).To(BeNumerically("<", 500))
	g.Expect(reflect.ValueOf(shared["spec"]).Pointer()).To(Equal(reflect.ValueOf(like["spec"]).Pointer()))
}
