package sensors

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	// likelyInletScore is the lowest score at which a thermometer is taken for the air inlet.
	likelyInletScore = 3
	// namedInletScore is the score of a thermometer whose name says that it is the inlet.
	namedInletScore = 4
	// serverRank is the lowest rank at which a chassis is taken for a whole server.
	serverRank = 2
)

var (
	// partWords name a part inside the server, which has an inlet of its own, or
	// something other than the air going in.
	partWords = strings.Fields(`
		psu ps supply pws pdb cpu proc processor soc gpu gpus hgx sxm nvswitch switch retimer fpga
		dimm mem memory nic ocp dpu hca cx lom mezz pci pcie riser slot vr vrm hdd ssd nvme drive disk
		bp backplane raid battery bmc pch hsc exhaust outlet exit rear liquid coolant water cdu margin`)

	// partContexts are the values of PhysicalContext that mean the same as partWords.
	partContexts = strings.Fields(`
		CPU CPUSubsystem GPU GPUSubsystem FPGA ASIC Accelerator Memory MemorySubsystem PowerSupply
		PowerSupplyBay VoltageRegulator StorageDevice StorageBay NetworkingDevice NetworkBay
		ExpansionBay Backplane Battery Exhaust Back LiquidInlet LiquidOutlet Pump`)

	// neutralWords may stand beside "inlet" without making it the inlet of a part.
	neutralWords = strings.Fields(`
		inlet intake ambient amb air temp temps tmp temperature thermal celsius sensor sen reading
		front panel system sys board baseboard chassis server node host main left right top bottom
		upper lower center centre middle avg average max local virtual`)
)

var (
	// abbreviations rewrites the names that wordPattern would split in the wrong place.
	abbreviations = strings.NewReplacer("P/S", "PSU ", "NVMe", "NVME ", "PCIe", "PCIE ", "M.2", "NVME ")
	// acronymThenWord matches names such as "PSUInlet".
	acronymThenWord = regexp.MustCompile(`([A-Z]+)([A-Z][a-z]{2,})`)
	wordPattern     = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
)

// wordsOf splits a name at capitals, digits and punctuation, into lower-case words.
func wordsOf(name string) []string {
	name = abbreviations.Replace(name)
	name = acronymThenWord.ReplaceAllString(name, "$1 $2")
	words := wordPattern.FindAllString(name, -1)
	for i := range words {
		words[i] = strings.ToLower(words[i])
	}
	return words
}

func hasAny(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(wanted, word)
	})
}

// score says how likely the thermometer is the air inlet. It weighs both the name and the
// physical context, since vendors get either wrong. A name that says only "inlet" is enough,
// and so is the context Intake, unless the other of the two points to a part.
func (t thermometer) score() int {
	words := wordsOf(t.name)
	score := nameScore(words) - namePenalty(words) + contextScore(t.physicalContext)
	if t.inSummary {
		score++
	}
	return score
}

func nameScore(words []string) int {
	switch {
	case hasAny(words, "inlet", "intake"):
		return namedInletScore
	case hasAny(words, "ambient", "amb"):
		return 3
	case hasAny(words, "front", "fp", "system"):
		return 1
	}
	return 0
}

// namePenalty counts against a name that suggests a part of the server.
func namePenalty(words []string) int {
	// Dell's inlet is on the "System Board". Sensors on other boards are behind the drives.
	onInnerBoard := hasAny(words, "board", "mb", "baseboard") && !hasAny(words, "system", "front")
	// No list has every part, so an unknown word may name a part.
	hasUnknownWord := slices.ContainsFunc(words, func(word string) bool {
		return len(word) > 2 && !slices.Contains(neutralWords, word)
	})

	switch {
	case hasAny(words, partWords...):
		return 6
	case onInnerBoard, hasUnknownWord:
		return 2
	}
	return 0
}

func contextScore(physicalContext string) int {
	switch {
	case physicalContext == "Intake":
		return 3
	case physicalContext == "Front":
		return 1
	case slices.Contains(partContexts, physicalContext):
		return -2
	}
	return 0
}

// isPart reports whether a chassis is, by its name, a part of the server.
func isPart(chassisLink string) bool {
	words := wordsOf(path.Base(chassisLink))
	// Some vendors name the server's own chassis after its BMC.
	words = slices.DeleteFunc(words, func(word string) bool { return word == "bmc" })
	return hasAny(words, partWords...)
}

// chassisRank says how likely a chassis is the server itself.
func (r *resource) chassisRank() int {
	rank := 0
	switch r.ChassisType {
	case "RackMount", "StandAlone", "Blade", "Sled":
		rank = serverRank
	}
	if len(r.Links.ComputerSystems) > 0 {
		rank++
	}
	return rank
}

// isTotalPower reports whether a Sensor measures the power of the whole server.
func (r *resource) isTotalPower() bool {
	words := wordsOf(r.Name + " " + r.ID)
	measuresPart := hasAny(words, partWords...) || hasAny(words, "fan", "fans")
	measuresServer := r.PhysicalContext == "Chassis" || hasAny(words, "total", "system", "sys", "consumption", "chassis")
	return r.watts() != nil && measuresServer && !measuresPart
}
