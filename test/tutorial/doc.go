// Package tutorial tests the manual as a reader uses it: it runs the commands of
// docs/tutorial.md in a sandbox of its own, and follows the links of every page.
package tutorial
