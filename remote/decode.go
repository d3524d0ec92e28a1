package remote

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/pkg/errors"
	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetwright/fleetwright/remote/informer"
)

// These are the numbers of fields in Kubernetes' protobuf messages, which never change.
const (
	envelopeContent                                      = 2
	nodeMetadata, nodeStatus                             = 1, 3
	metadataName, metadataVersion, metadataManagedFields = 1, 6, 17
	statusConditions, statusImages                       = 4, 8
	conditionHeartbeat                                   = 3
)

var (
	errNotProtobuf = errors.New("it is not protobuf")
	protobufMagic  = []byte("k8s\x00")
	// digestSeed is random, so that no cluster can make two Nodes look alike.
	digestSeed = maphash.MakeSeed()
)

// skimNode digests all of a Node but its bulk and its heartbeat.
func skimNode(raw []byte) (gist informer.Gist) {
	var digest maphash.Hash
	digest.SetSeed(digestSeed)
	err := eachNodeField(raw, func(part protowire.Number, whole, content []byte) error {
		if part != nodeMetadata && part != nodeStatus {
			_, err := digest.Write(whole)
			return err
		}
		return eachField(content, func(number protowire.Number, whole, content []byte) error {
			switch [2]protowire.Number{part, number} {
			case [2]protowire.Number{nodeMetadata, metadataName}:
				gist.Name = string(content)
			case [2]protowire.Number{nodeMetadata, metadataVersion}:
				gist.Version = string(content)
			case [2]protowire.Number{nodeMetadata, metadataManagedFields}, [2]protowire.Number{nodeStatus, statusImages}:
			case [2]protowire.Number{nodeStatus, statusConditions}:
				return eachField(content, func(number protowire.Number, whole, _ []byte) (err error) {
					if number != conditionHeartbeat {
						_, err = digest.Write(whole)
					}
					return err
				})
			default:
				_, _ = digest.Write(whole) // It never fails.
			}
			return nil
		})
	})
	if gist.Digest = digest.Sum64(); err != nil {
		return informer.Gist{}
	}
	return gist
}

func eachNodeField(raw []byte, visit func(number protowire.Number, whole, content []byte) error) error {
	envelope, isProtobuf := bytes.CutPrefix(raw, protobufMagic)
	if !isProtobuf {
		return errNotProtobuf
	}
	return eachField(envelope, func(number protowire.Number, _, content []byte) error {
		if number != envelopeContent {
			return nil
		}
		return eachField(content, visit)
	})
}

// decodeNode skips the images and the managed fields. They are most of every heartbeat, and would only be dropped.
func decodeNode(raw []byte) (*corev1.Node, error) {
	node := &corev1.Node{}
	if !bytes.HasPrefix(raw, protobufMagic) {
		return node, errors.WithStack(json.Unmarshal(raw, node))
	}
	return node, eachNodeField(raw, func(number protowire.Number, whole, content []byte) error {
		switch number {
		case nodeMetadata:
			return decodeWithout(metadataManagedFields, content, node.ObjectMeta.Unmarshal)
		case nodeStatus:
			return decodeWithout(statusImages, content, node.Status.Unmarshal)
		default:
			return node.Unmarshal(whole)
		}
	})
}

func decodeWithout(unwanted protowire.Number, message []byte, decode func([]byte) error) error {
	kept := slices.Grow([]byte(nil), 2048)
	err := eachField(message, func(number protowire.Number, whole, _ []byte) error {
		if number != unwanted {
			kept = append(kept, whole...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return decode(kept)
}

// eachField gives each with its tag, and its content if that is a message or a string.
func eachField(message []byte, visit func(number protowire.Number, whole, content []byte) error) error {
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return errors.WithStack(protowire.ParseError(length))
		}
		var content []byte
		if _, _, tag := protowire.ConsumeTag(message); kind == protowire.BytesType {
			content, _ = protowire.ConsumeBytes(message[tag:])
		}
		if err := visit(number, message[:length], content); err != nil {
			return errors.WithStack(err)
		}
		message = message[length:]
	}
	return nil
}
