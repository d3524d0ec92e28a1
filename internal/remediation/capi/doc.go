// Package capi reads and writes what Cluster API defines for remediation: a Machine's
// conditions, the pause of a MachineHealthCheck, and external remediation requests.
package capi
