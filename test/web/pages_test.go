package web

import (
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/test/sandbox"
)

// pageCase is a page, with the texts that parts of it must show.
type pageCase struct {
	name, path string
	shows      map[string][]string
}

func (s *stage) scenePages() []pageCase {
	return []pageCase{
		{name: "fleet", shows: map[string][]string{
			"#needs": {
				"prod-b Cluster, 3 repairs held Breaker open", sandbox.SceneRolledBackAddon, "Rolled back",
				sandbox.SceneWaitingAddon, "Approve wave prod", scene.AwaitsApproval, scene.Quarantined,
			},
			"#cluster-default-prod-b":  {"Connected", "3 of 5 unhealthy", "Breaker open", "Waiting for approval"},
			"#cluster-default-staging": {"env=staging", "Rolled back"},
		}},
		{name: "addons", path: "addons", shows: map[string][]string{
			"main": {sandbox.SceneReadyAddon, "3 of 3", sandbox.SceneWaitingAddon, "1 of 3"},
		}},
		{name: "addon-waiting", path: waitingAddonPage, shows: map[string][]string{
			"#wave-canary": {"Passed", "1 of 1 updated", "staging"},
			"#wave-prod":   {"Waiting for approval", "0 of 2 updated", "prod-a", "prod-b"},
			"#gate-ready":  {"Pass default/staging"},
			"#history":     {"current", "last good", "2 clusters"},
		}},
		{name: "addon-rolled-back", path: rolledBackAddonPage, shows: map[string][]string{
			"#wave-canary": {"Failed"},
			"#wave-prod":   {"Not started"},
			"#gate-ready":  {"Fail default/staging"},
		}},
		{name: "cluster", path: "clusters/default/prod-a", shows: map[string][]string{
			"#addons":                       {sandbox.SceneReadyAddon, sandbox.SceneWaitingAddon, "Waiting for approval"},
			"#node-" + scene.Quarantined:    {"Unhealthy", "NodeReady: True", "ReadonlyFilesystem: True", "Incident: Quarantined"},
			"#node-" + scene.AwaitsApproval: {"HealthCheckSucceeded: False"},
			"#repair":                       {"Out of service"},
		}},
		{name: "repairs", path: "repairs", shows: map[string][]string{
			"#breakers": {"prod-b", "Breaker open"},
			"#budgets":  {sandbox.ScenePolicy, "of 10 Under repair", "of 30 In the last hour", "Out of service: 2 of 3"},
			"#open":     append([]string{scene.StepFailing, "Detected", "Drain Completed", "Replace Needs approval"}, scene.BehindBreaker...),
			"#hosts":    {"Quarantined", scene.Quarantined},
		}},
		{name: "incident", path: incidentPage(s.firstIncident(scene.StepFailing)), shows: map[string][]string{
			"#timeline": {"Drain Completed", "PowerCycle", "deadline is in 3h"},
			"#causes":   {"KernelDeadlock", "blocked for 120 seconds"},
		}},
	}
}

func (s *stage) testPages() {
	for _, page := range s.scenePages() {
		s.Step("both users see the page "+page.name, func() {
			for _, user := range []*browser{s.admin, s.viewer} {
				user.open(page.path)
				for selector, texts := range page.shows {
					user.sees(selector, texts...)
				}
			}
			s.admin.checkLook(page.name)
		})
	}

	s.Step("the diff needs the right to read Secrets", func() {
		for _, user := range []*browser{s.admin, s.viewer} {
			user.open(waitingAddonPage)
			user.press("#summary", "What changed")
		}
		s.admin.sees(".removed", "log-shipper:2.4.0")
		s.admin.sees(".added", "log-shipper:2.5.0")
		s.viewer.sees("main", "you may not read the Secrets of namespace default")
		s.admin.checkLook("diff")
	})

	s.Step("the colours follow the system", func() {
		const background = "getComputedStyle(document.body).backgroundColor"
		s.admin.prefer("dark")
		dark, err := evaluate[string](s.admin, background)
		s.Must(err)
		s.admin.prefer("light")
		s.Expect(evaluate[string](s.admin, background)).NotTo(Equal(dark))
	})

	s.Step("a search filters as it is typed, keeps the focus, and has a link", func() {
		s.admin.open("")
		// chromedp types the slash even though the page has cancelled the key.
		s.admin.do(chromedp.KeyEvent("/" + kb.Backspace + "prod-"))
		s.Eventually(s.admin.text(".grid tbody th > a")).Should(Equal("prod-a prod-b"))
		s.admin.do(chromedp.KeyEvent("b"))
		s.Eventually(s.admin.text(".grid tbody th > a")).Should(Equal("prod-b"))
		s.Expect(evaluate[string](s.admin, "location.search")).To(Equal("?q=prod-b"))

		s.admin.open("")
		s.admin.press("#cluster-default-staging", "env=staging")
		s.Eventually(s.admin.text(".grid tbody th > a")).Should(Equal("staging"))
	})

	s.Step("a new Cluster appears by itself, and only to those who may see it", func() {
		s.admin.open("")
		s.viewer.open("")
		s.addPausedCluster("elsewhere", nil)
		s.admin.sees("#clusters", s.ID+"/elsewhere")

		s.viewer.open("")
		s.viewer.sees("body", "namespace default", "3 clusters", "You may not read the manager's Lease")
		s.Expect(s.viewer.text("body")()).NotTo(Or(ContainSubstring("elsewhere"), ContainSubstring("Freeze the hub")))
		s.viewer.checkLook("fleet-of-viewer")
		s.viewer.open("clusters/" + s.ID + "/elsewhere")
		s.viewer.sees("h1", "Not found")
	})
}
