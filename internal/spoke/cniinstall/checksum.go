package cniinstall

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// stamp changes whenever a file does. Nobody can set the time of change back.
type stamp struct {
	device, inode uint64
	size          int64
	changed       unix.Timespec
}

func stampOf(path string) (stamp, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return stamp{}, &os.PathError{Op: "stat", Path: path, Err: err}
	}
	return stamp{stat.Dev, stat.Ino, stat.Size, stat.Ctim}, nil
}

type stampedSum struct {
	stamp
	sum string
}

// checksums remembers files' SHA-256, so that a check every second reads nothing
// while nothing changes.
type checksums map[string]stampedSum

func (c checksums) of(path string) (string, error) {
	now, err := stampOf(path)
	if err != nil {
		return "", err
	}
	if known := c[path]; known.stamp == now {
		return known.sum, nil
	}
	file, err := os.Open(path) //nolint:gosec // Reading the named files is the job.
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	sum, err := sumOf(file)
	if err == nil {
		c[path] = stampedSum{now, sum}
	}
	return sum, err
}

func sumOf(content io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), err
}
