package web

import (
	"fmt"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/test/sandbox"
)

func (s *stage) testFocus() {
	const names = ".grid tbody th > a"
	label := func(name, value string) {
		s.Patch(s.Hub, cluster(name), fmt.Sprintf(`{"metadata":{"labels":{"desk":%s}}}`, value))
	}

	s.Step("the focus stays when a row above it leaves", func() {
		label("prod-a", `"a"`)
		label("staging", `"a"`)
		s.admin.open("?labels=desk")
		s.admin.sees(names, "prod-a", "staging")
		s.admin.focus("#cluster-default-staging", "default/staging")

		label("prod-a", "null")
		s.Eventually(s.admin.text(names)).ShouldNot(ContainSubstring("prod-a"))
		s.Expect(s.admin.text("a:focus")()).To(Equal("default/staging"))
	})

	s.Step("a link never changes its meaning under the focus", func() {
		s.admin.focus("#cluster-default-staging", "desk=a")
		label("staging", `"b"`)
		s.admin.sees("#cluster-default-staging", "desk=b")
		s.Expect(s.admin.text("a:focus")()).To(BeEmpty())
		label("staging", "null")
	})

	s.Step("a button keeps the focus while its subject changes", func() {
		s.admin.open(waitingAddonPage)
		s.admin.focus(".heading", "Pause")
		const target = "document.activeElement.search"
		before, err := evaluate[string](s.admin, target)
		s.Must(err)

		s.Patch(s.Hub, agent(sandbox.SceneWaitingAddon), `{"metadata":{"annotations":{"fleetwright.dev/retry":"none"}}}`)
		s.Eventually(func() (string, error) { return evaluate[string](s.admin, target) }).ShouldNot(Equal(before))
		s.Expect(s.admin.text("a:focus")()).To(Equal("Pause"))
	})
}
