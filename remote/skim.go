package remote

import (
	"bytes"
	"hash/maphash"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/fleetwright/fleetwright/remote/informer"
)

// Nearly all events of a Node watch are heartbeats, which change nothing that the cache keeps.
// This file recognises a heartbeat without decoding it. BenchmarkHeartbeat shows what that saves.

// These are the numbers of fields in Kubernetes' protobuf messages, which never change.
const (
	envelopeRawField = 2

	nodeMetadataField = 1
	nodeStatusField   = 3

	metadataNameField            = 1
	metadataResourceVersionField = 6
	metadataManagedFieldsField   = 17

	statusConditionsField = 4
	statusImagesField     = 8

	conditionHeartbeatField = 3
)

var (
	// envelopePrefix starts every Kubernetes object in protobuf.
	envelopePrefix = []byte("k8s\x00")
	// digestSeed is random, so that no cluster can make two Nodes look alike.
	digestSeed = maphash.MakeSeed()
)

// skimNode summarises a Node in protobuf. The digest leaves out the resourceVersion, the
// managed fields, the images and the heartbeat times. A malformed Node gives the zero Summary.
func skimNode(encoded []byte) informer.Summary {
	envelope, ok := bytes.CutPrefix(encoded, envelopePrefix)
	if !ok {
		return informer.Summary{}
	}

	var s nodeSkimmer
	s.digest.SetSeed(digestSeed)
	s.eachField(envelope, s.skimEnvelope)
	if s.malformed {
		return informer.Summary{}
	}
	s.summary.Digest = s.digest.Sum64()
	return s.summary
}

// protobufField is one field of a protobuf message.
type protobufField struct {
	number protowire.Number
	// encoded is the whole field, with its tag.
	encoded []byte
	// content is the field's value, if that is a message or a string.
	content []byte
}

// nodeSkimmer has one method for each kind of message within a Node.
type nodeSkimmer struct {
	summary   informer.Summary
	digest    maphash.Hash
	malformed bool
}

func (s *nodeSkimmer) skimEnvelope(field protobufField) {
	if field.number == envelopeRawField {
		s.eachField(field.content, s.skimNode)
	}
}

func (s *nodeSkimmer) skimNode(field protobufField) {
	switch field.number {
	case nodeMetadataField:
		s.eachField(field.content, s.skimMetadata)
	case nodeStatusField:
		s.eachField(field.content, s.skimStatus)
	default:
		s.addToDigest(field)
	}
}

func (s *nodeSkimmer) skimMetadata(field protobufField) {
	switch field.number {
	case metadataNameField:
		s.summary.Name = string(field.content)
	case metadataResourceVersionField:
		s.summary.ResourceVersion = string(field.content)
	case metadataManagedFieldsField:
		// The cache drops the managed fields.
	default:
		s.addToDigest(field)
	}
}

func (s *nodeSkimmer) skimStatus(field protobufField) {
	switch field.number {
	case statusConditionsField:
		s.eachField(field.content, s.skimCondition)
	case statusImagesField:
		// The cache drops the images.
	default:
		s.addToDigest(field)
	}
}

func (s *nodeSkimmer) skimCondition(field protobufField) {
	if field.number != conditionHeartbeatField {
		s.addToDigest(field)
	}
}

func (s *nodeSkimmer) addToDigest(field protobufField) {
	_, _ = s.digest.Write(field.encoded) // It never fails.
}

// eachField calls visit for each field of a message.
func (s *nodeSkimmer) eachField(message []byte, visit func(protobufField)) {
	for len(message) > 0 {
		number, wireType, length := protowire.ConsumeField(message)
		if length < 0 {
			s.malformed = true
			return
		}

		field := protobufField{number: number, encoded: message[:length]}
		if wireType == protowire.BytesType {
			_, _, tagLength := protowire.ConsumeTag(message)
			field.content, _ = protowire.ConsumeBytes(message[tagLength:])
		}
		visit(field)
		message = message[length:]
	}
}
