package cniinstall

import (
	"context"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/fleetwright/fleetwright/internal/spoke/cniconfig"
)

// node is a temporary directory that holds an image's files and a host's files.
type node struct {
	*WithT
	Options
}

func newNode(t *testing.T, plugins ...string) *node {
	root := t.TempDir()
	n := &node{WithT: NewWithT(t), Options: Options{
		Owner:           "test",
		Source:          root + "/source",
		HostRoot:        root + "/host",
		BinDirectory:    "/bin/",
		ConfigDirectory: "/net.d",
		Existing:        Report,
		Node:            "a",
	}}
	for _, name := range plugins {
		n.offerPlugin(name, "1")
	}
	n.write(n.Source+"/LICENSE", "terms", 0o644)
	return n
}

func script(version string) string { return "#!/bin/sh\necho " + version + "\n" }

func (n *node) write(path, content string, mode os.FileMode) {
	n.Expect(os.MkdirAll(filepath.Dir(path), 0o750)).To(Succeed())
	n.Expect(os.RemoveAll(path)).To(Succeed())
	n.Expect(os.WriteFile(path, []byte(content), mode)).To(Succeed())
}

func (n *node) offerPlugin(name, version string) { n.write(n.Source+"/"+name, script(version), 0o755) }

func (n *node) offerConfigs(files map[string]string) {
	n.ConfigSource = n.Source + "-configs"
	n.Expect(os.RemoveAll(n.ConfigSource)).To(Succeed())
	for name, content := range files {
		n.write(n.ConfigSource+"/"+name, content, 0o644)
	}
}

func (n *node) newInstaller() *Installer {
	installer, err := New(n.Options)
	n.Expect(err).NotTo(HaveOccurred())
	return installer
}

// files returns the contents of a host directory's files, except the installer's record.
func (n *node) files(directory string) map[string]string {
	entries, _ := os.ReadDir(n.HostRoot + directory)
	files := map[string]string{}
	for _, entry := range entries {
		if entry.Name() != ".fleetwright-test" {
			content, _ := os.ReadFile(filepath.Join(n.HostRoot, directory, entry.Name()))
			files[entry.Name()] = string(content)
		}
	}
	return files
}

func TestWhatIsInstalledIsRepairedAndOtherwiseNotTouched(t *testing.T) {
	n := newNode(t, "a", "b", "c", "d", "e")
	installer := n.newInstaller()
	bin := n.HostRoot + "/bin/"
	n.Expect(installer.Sync()).To(Succeed())
	want := n.files("/bin")
	n.Expect(want).To(And(HaveLen(5), HaveEach(script("1"))))
	untouched, err := versionOf(bin + "e")
	n.Expect(err).NotTo(HaveOccurred())

	n.Expect(os.Remove(bin + "a")).To(Succeed())
	n.write(bin+"b", script("2"), 0o755)
	n.Expect(os.Chmod(bin+"c", 0o600)).To(Succeed())
	n.write(n.HostRoot+"/elsewhere", "not to be written through a link", 0o600)
	n.Expect(os.Remove(bin + "d")).To(Succeed())
	n.Expect(os.Symlink(n.HostRoot+"/elsewhere", bin+"d")).To(Succeed())
	n.Expect(os.Remove(bin + ".fleetwright-test")).To(Succeed())
	n.Expect(installer.Sync()).To(Succeed())

	n.Expect(n.files("/bin")).To(Equal(want))
	n.Expect(os.Stat(bin + "c")).To(HaveField("Mode()", os.FileMode(0o755)))
	n.Expect(n.files("/")).To(HaveKeyWithValue("elsewhere", "not to be written through a link"))
	n.Expect(n.newInstaller().Sync()).To(Succeed())
	n.Expect(versionOf(bin + "e")).To(Equal(untouched))

	n.offerPlugin("a", "2")
	n.Plugins = []string{"a"}
	n.Expect(n.newInstaller().Sync()).To(Succeed())
	n.Expect(n.files("/bin")).To(And(HaveLen(5), HaveKeyWithValue("a", script("2"))), "no plugin is ever deleted")
}

func TestSomebodyElsesFileIsReplacedOnlyOnRequest(t *testing.T) {
	n := newNode(t, "same", "differs", "new")
	n.write(n.HostRoot+"/bin/same", script("1"), 0o755)
	n.write(n.HostRoot+"/bin/differs", "theirs", 0o755)
	n.Expect(n.newInstaller().Sync()).To(MatchError(And(HavePrefix("/bin has files"), HaveSuffix("They are: differs"))))
	n.Expect(n.files("/bin")).To(Equal(map[string]string{"same": script("1"), "differs": "theirs", "new": script("1")}))

	n.offerPlugin("same", "2")
	n.Existing = Keep
	n.Expect(n.newInstaller().Sync()).To(Succeed())
	n.Expect(n.files("/bin")).To(Equal(map[string]string{"same": script("1"), "differs": "theirs", "new": script("1")}))

	n.Existing = Overwrite
	n.Expect(n.newInstaller().Sync()).To(Succeed())
	n.Expect(n.files("/bin")).To(Equal(map[string]string{"same": script("2"), "differs": script("1"), "new": script("1")}))
}

func TestOverwriteTakesOverAnIdenticalFileAndGivesWayToAnotherInstaller(t *testing.T) {
	n := newNode(t, "a")
	n.write(n.HostRoot+"/bin/a", script("1"), 0o755)
	n.Existing = Overwrite
	n.Expect(n.newInstaller().Sync()).To(Succeed())
	n.offerPlugin("a", "2")
	n.Existing = Report
	installer := n.newInstaller()
	for range maxRepairs {
		n.Expect(installer.Sync()).To(Succeed())
		n.write(n.HostRoot+"/bin/a", "the rival's", 0o755)
	}
	n.Expect(installer.Sync()).To(MatchError(ContainSubstring("/bin/a keeps being replaced")))
}

func TestKeepNeitherTrustsAnEmptyPluginNorRemovesTheConfigThatWorks(t *testing.T) {
	n := newNode(t, "a", "b")
	n.Existing = Keep
	n.write(n.HostRoot+"/bin/a", "", 0o755)
	n.offerConfigs(map[string]string{"10.conf": network("a")})
	n.Expect(n.newInstaller().Sync()).To(MatchError(ContainSubstring("/bin/a is somebody else's, and is empty")))
	n.Expect(n.files("/bin")).To(HaveKey("b"))

	n.Expect(os.Remove(n.HostRoot + "/bin/a")).To(Succeed())
	n.Expect(n.newInstaller().Sync()).To(Succeed())
	n.write(n.HostRoot+"/net.d/20.conf", "garbage", 0o644)
	n.offerConfigs(map[string]string{"20.conf": network("a")})
	n.Expect(n.newInstaller().Sync()).To(Succeed())
	n.Expect(n.files("/net.d")).To(HaveKey("10.conf"))
}

// Nodes hold records in this form. Every release must read it.
func TestRecordFormatOneIsStillRead(t *testing.T) {
	n := newNode(t, "a")
	n.write(n.HostRoot+"/bin/a", "an older build", 0o755)
	n.write(n.HostRoot+"/bin/.fleetwright-test", `{"format":1,"files":{"a":"00"}}`, 0o644)
	n.Expect(n.newInstaller().Sync()).To(Succeed())
	n.Expect(n.files("/bin")).To(HaveKeyWithValue("a", script("1")))

	n.write(n.HostRoot+"/bin/.fleetwright-test", `{"format":2}`, 0o644)
	n.Expect(n.newInstaller().Sync()).To(MatchError(ContainSubstring("newer release")))
}

func TestAPluginIsNeverSeenHalfWritten(t *testing.T) {
	n := newNode(t)
	builds := []string{script("1") + strings.Repeat("#", 1<<20), script("2") + strings.Repeat("#", 2<<20)}
	install := func(i int) {
		n.write(n.Source+"/a", builds[i%2], 0o755)
		n.Expect(n.newInstaller().Sync()).To(Succeed())
	}
	install(0)
	replacing, done := context.WithCancel(t.Context())
	defer done()
	var runtime errgroup.Group
	runtime.Go(func() error {
		for replacing.Err() == nil {
			content, err := os.ReadFile(n.HostRoot + "/bin/a")
			if !slices.Contains(builds, string(content)) {
				return fmt.Errorf("read %d bytes: %w", len(content), err)
			}
		}
		return nil
	})
	for i := range 20 {
		install(i + 1)
	}
	done()
	n.Expect(runtime.Wait()).To(Succeed())
	n.Expect(exec.CommandContext(t.Context(), n.HostRoot+"/bin/a").Output()).To(BeEquivalentTo("1\n"))
}

func TestAnUnusablePluginIsNamedAndKeepsOutNoOther(t *testing.T) {
	self, err := os.ReadFile("/proc/self/exe")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	foreign := []byte(string(self))
	binary.LittleEndian.PutUint16(foreign[18:], uint16(elf.EM_S390))
	for cause, content := range map[string]string{
		"the plugin bad is built for s390x, and this node is": string(foreign),
		"the plugin bad is neither":                           "MZ",
		"unknown plugin bad: the image has good":              "",
	} {
		n := newNode(t)
		n.write(n.Source+"/good", string(self), 0o755)
		n.Plugins = []string{"bad", "good"}
		if content != "" {
			n.write(n.Source+"/bad", content, 0o755)
		}
		n.offerConfigs(map[string]string{"a.conf": network("good")})
		installer := n.newInstaller()
		for range 2 {
			n.Expect(installer.Sync()).To(MatchError(ContainSubstring(cause)))
		}
		n.Expect(n.files("/bin")).To(HaveLen(1))
		n.Expect(n.files("/net.d")).To(BeEmpty())
	}
	n := newNode(t)
	n.Expect(n.newInstaller().Sync()).To(MatchError(ContainSubstring("no executable")))
	n.Plugins = []string{"../a"}
	n.Expect(New(n.Options)).Error().To(MatchError(ContainSubstring("must be a plugin's file name")))
}

func network(plugin string) string {
	return `{"cniVersion":"1.0.0","name":"n","type":"` + plugin + `"}`
}

func TestARenamedConfigGoesUnlessSomebodyHasChangedIt(t *testing.T) {
	n := newNode(t, "a")
	n.write(n.HostRoot+"/net.d/00-theirs.conf", "theirs", 0o644)
	n.offerConfigs(map[string]string{"10.conf": network("a"), "20.conf": network("a")})
	n.Expect(n.newInstaller().Sync()).To(Succeed())
	n.write(n.HostRoot+"/net.d/20.conf", "edited", 0o644)

	n.offerConfigs(map[string]string{"30.conf": network("absent")})
	n.Expect(n.newInstaller().Sync()).To(MatchError(ContainSubstring("30.conf calls the plugin absent, which is not in /bin")))
	n.Expect(n.files("/net.d")).To(HaveKey("10.conf"))

	n.offerConfigs(map[string]string{"30.conf": network("a")})
	n.Expect(n.newInstaller().Sync()).To(Succeed())
	n.Expect(n.files("/net.d")).To(Equal(map[string]string{"00-theirs.conf": "theirs", "20.conf": "edited", "30.conf": network("a")}))
}

func TestItIsReadyOnlyOnceItsOwnNodesConfigHasCome(t *testing.T) {
	n := newNode(t, "a")
	deliver := func(table cniconfig.Table) {
		encoded, err := table.Encode()
		n.Expect(err).NotTo(HaveOccurred())
		n.offerConfigs(map[string]string{cniconfig.TableFile: string(encoded)})
	}
	files := map[string]string{"10.conf": network("a")}
	tables := []cniconfig.Table{{"other": {Files: files}}, {"a": {Files: files}}, {"a": {Error: "the Node has no podCIDR"}, "other": {}}}
	deliver(tables[0])
	var reports []bool

	err := n.newInstaller().Run(t.Context(), 10*time.Millisecond, func(verified bool) error {
		reports = append(reports, verified)
		if len(reports) < len(tables) {
			deliver(tables[len(reports)])
		}
		return nil
	})

	n.Expect(err).To(MatchError("the Node has no podCIDR"))
	n.Expect(reports).To(Equal([]bool{false, true, false}))
	n.Expect(n.files("/net.d")).To(Equal(files))
}

// The real-node tests meet these errors on real file systems.
func TestDiskTroubleSaysWhatToDo(t *testing.T) {
	for errno, advice := range map[unix.Errno]string{unix.ENOSPC: "the disk is full", unix.EROFS: "read-only", unix.EACCES: "permission denied"} {
		err := explain("install /bin/a", &os.PathError{Op: "write", Path: "/host/bin/.a", Err: errno})
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("cannot install /bin/a: "), ContainSubstring(advice), Not(ContainSubstring("/host")))))
	}
}
