package sensors

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	// clearlyInlet is the score from which a thermometer is taken for the air inlet's,
	// and namedInlet that of one whose name says so.
	clearlyInlet, namedInlet = 3, 4
	// serverRank is that from which a chassis is taken for a whole server.
	serverRank = 2
)

var wordPattern = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)

// joinedWords parts "PSUInlet" and the like.
var joinedWords = regexp.MustCompile(`([A-Z]+)([A-Z][a-z]{2,})`)

// wordsOf splits a name at capitals, digits and punctuation.
func wordsOf(name string) []string {
	name = strings.NewReplacer("P/S", "PSU ", "NVMe", "NVME ", "PCIe", "PCIE ", "M.2", "NVME ").Replace(name)
	words := wordPattern.FindAllString(joinedWords.ReplaceAllString(name, "$1 $2"), -1)
	for i := range words {
		words[i] = strings.ToLower(words[i])
	}
	return words
}

func hasAny(words []string, wanted string) bool {
	return slices.ContainsFunc(strings.Fields(wanted), func(word string) bool { return slices.Contains(words, word) })
}

// partWords name a part inside the server, which has an inlet of its own, or
// something other than the air going in.
const partWords = "psu ps supply pws pdb cpu proc processor soc gpu gpus hgx sxm nvswitch switch retimer fpga dimm mem memory nic ocp dpu hca cx " +
	"lom mezz pci pcie riser slot vr vrm hdd ssd nvme drive disk bp backplane raid battery bmc pch hsc exhaust outlet exit rear liquid coolant water cdu margin"

// plainWords may stand beside "inlet" without making it that of some part.
const plainWords = "inlet intake ambient amb air temp temps tmp temperature thermal celsius sensor sen reading front panel system sys board baseboard " +
	"chassis server node host main left right top bottom upper lower center centre middle avg average max local virtual"

// partContexts are the same, as values of PhysicalContext.
const partContexts = "CPU CPUSubsystem GPU GPUSubsystem FPGA ASIC Accelerator Memory MemorySubsystem PowerSupply PowerSupplyBay VoltageRegulator " +
	"StorageDevice StorageBay NetworkingDevice NetworkBay ExpansionBay Backplane Battery Exhaust Back LiquidInlet LiquidOutlet Pump"

// score weighs name and context, since vendors get either wrong. A name that says
// only "inlet" is enough, and so is the context Intake, unless the other objects.
func (t thermometer) score() int {
	words, score := wordsOf(t.name), 0
	switch {
	case hasAny(words, "inlet intake"):
		score = namedInlet
	case hasAny(words, "ambient amb"):
		score = 3
	case hasAny(words, "front fp system"):
		score = 1
	}
	switch {
	case hasAny(words, partWords):
		score -= 6
	// Dell's inlet is on the "System Board". Other boards' are behind the drives.
	case hasAny(words, "board mb baseboard") && !hasAny(words, "system front"):
		score -= 2
	// No list has every part.
	case slices.ContainsFunc(words, func(word string) bool { return len(word) > 2 && !hasAny([]string{word}, plainWords) }):
		score -= 2
	}
	switch {
	case t.context == "Intake":
		score += 3
	case t.context == "Front":
		score++
	case slices.Contains(strings.Fields(partContexts), t.context):
		score -= 2
	}
	if t.summarised {
		score++
	}
	return score
}

// isPart reports whether a chassis is, by its name, a part of the server.
// Some vendors name the server's own after its BMC.
func isPart(at string) bool {
	return hasAny(slices.DeleteFunc(wordsOf(path.Base(at)), func(word string) bool { return word == "bmc" }), partWords)
}

// rank orders chassis by how likely each is the server itself.
func (r *resource) rank() (rank int) {
	if slices.Contains([]string{"RackMount", "StandAlone", "Blade", "Sled"}, r.ChassisType) {
		rank += serverRank
	}
	if len(r.Links.ComputerSystems) > 0 {
		rank++
	}
	return rank
}

// isTotalPower reports whether a Sensor measures the whole server.
func (r *resource) isTotalPower() bool {
	words := wordsOf(r.Name + " " + r.ID)
	return r.watts() != nil && !hasAny(words, partWords+" fan fans") && (r.PhysicalContext == "Chassis" || hasAny(words, "total system sys consumption chassis"))
}
