package tools

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var requirement = regexp.MustCompile(`(?m)^\t(\S+) (v\S+)`)

// requirements returns the versions in a module's go.mod, by module path.
func requirements(g Gomega, dir string) map[string]string {
	text, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	g.Expect(err).NotTo(HaveOccurred())

	required, _, _ := strings.Cut(string(text), "\nexclude (")
	versions := map[string]string{}
	for _, match := range requirement.FindAllStringSubmatch(required, -1) {
		versions[match[1]] = match[2]
	}
	g.Expect(versions).NotTo(BeEmpty())
	return versions
}

// One other version of a basic dependency, such as golang.org/x/net, has Go compile all of Kubernetes'
// libraries again. That adds minutes to a first build, and to CI.
func TestTheLargeModulesShareTheProductsVersions(t *testing.T) {
	for _, dir := range []string{"..", "capi", "etcd", "flux", "helmprovider", "kwok"} {
		t.Run(filepath.Join("test/tools", dir), func(t *testing.T) {
			g := NewWithT(t)
			product := requirements(g, "../..")
			for path, version := range requirements(g, dir) {
				if wanted, ok := product[path]; ok {
					g.Expect(version).To(Equal(wanted), "give %s the product's version", path)
				}
			}
		})
	}
}
