package hostrecord

// BareMetalHost is what repair needs to know of Metal3's object for a host.
type BareMetalHost struct {
	Name string
	// Offline is true if spec.online is false.
	Offline         bool
	DisablePowerOff bool
}
