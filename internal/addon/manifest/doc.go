// Package manifest parses the Kubernetes manifests that users write.
//
// The package gives three guarantees that kubectl's parser does not. Time and memory are bounded
// by the limits in limits.go. Errors name the line. Errors never quote a Secret.
//
// A file passes through these steps:
//
//  1. text.go unzips and decodes it, and json.go turns a stream of JSON values into YAML documents.
//  2. documents.go has the YAML library split it into documents, and parse each into a tree of nodes.
//  3. convert.go and scalar.go turn each tree into the values that kubectl would send.
//  4. check.go checks that the values are a Kubernetes object.
package manifest
