package hostrecord

// BareMetalHost is what a repair needs to know of a Metal3 BareMetalHost.
type BareMetalHost struct {
	Name string
	// Offline is true if spec.online is false.
	Offline bool
	// DisablePowerOff is spec.disablePowerOff.
	DisablePowerOff bool
}
