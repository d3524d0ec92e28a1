package testenv

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/pkg/errors"
	"k8s.io/client-go/rest"
)

// Await polls until check passes, for three minutes at most.
func Await(ctx context.Context, what string, check func(context.Context) error) error {
	err := Poll(ctx, 100*time.Millisecond, 3*time.Minute, check)
	return errors.Wrapf(err, "waiting for %s", what)
}

// Poll calls check until it passes. At the timeout, it returns the check's last error.
func Poll(ctx context.Context, interval, timeout time.Duration, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(interval):
		}
	}
}

// Answers returns a check that a server answers 200 at path.
func Answers(config *rest.Config, path string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := Get(ctx, config, path)
		return err
	}
}

// Get fetches a path from a server. Any status but 200 is an error.
func Get(ctx context.Context, config *rest.Config, path string) (string, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+path, nil)
	if err != nil {
		return "", err
	}

	response, err := httpClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return "", errors.Errorf("%s answered %s", path, response.Status)
	}

	body, err := io.ReadAll(response.Body)
	return string(body), err
}
