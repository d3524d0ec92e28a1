package sandbox

import "github.com/fleetwright/fleetwright/internal/testenv"

// These names have moved to testenv. This file goes once its callers use them from there.
type (
	APIServer = testenv.APIServer
	Link      = testenv.Link
	Request   = testenv.Request
	Write     = testenv.Write
	Fault     = testenv.Fault
	Process   = testenv.Process
	Usage     = testenv.Usage
	KeyPair   = testenv.KeyPair
)

const (
	NodeAddress = testenv.NodeAddress
	FailedLabel = testenv.FailedLabel
)

var (
	Await            = testenv.Await
	Poll             = testenv.Poll
	Get              = testenv.Get
	Hang             = testenv.Hang
	IsWatch          = testenv.IsWatch
	Kubeconfig       = testenv.Kubeconfig
	FailNode         = testenv.FailNode
	FailPods         = testenv.FailPods
	RecoverNode      = testenv.RecoverNode
	SetNodeCondition = testenv.SetNodeCondition
)
