// Package steps takes an incident, which is a Remediation, through the steps of its plan.
// It decides what to do and in which order. An Environment does it, so this package imports no client.
//
// Advance is the entry point. It asks for a step to be admitted by setting spec.awaitsAdmission,
// package budget starts the step, and the next call of Advance runs it.
package steps
