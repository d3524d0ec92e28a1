package apply

import (
	"context"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Memo returns the memo that the slot's last Sync was given. Sync reports an
// inventory that cannot be read.
func (c *Cluster) Memo(ctx context.Context, slot string) ([]string, error) {
	inventory, err := c.readInventory(ctx, slot)
	if errors.As(err, &stopped{}) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return inventory.Memo, nil
}

// SecretValue reads a value back from a live Secret. It is nil if there is none.
func (c *Cluster) SecretValue(ctx context.Context, namespace, name, key string) ([]byte, error) {
	secret, err := c.core.Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, errors.Wrapf(err, "reading Secret %s/%s", namespace, name)
	}
	return secret.Data[key], nil
}
