package cniinstall

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// fileVersion changes whenever a file does. It uses ctime, which nobody can set back.
type fileVersion struct {
	device    uint64
	inode     uint64
	size      int64
	changedAt unix.Timespec
}

func versionOf(path string) (fileVersion, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return fileVersion{}, &os.PathError{Op: "stat", Path: path, Err: err}
	}
	return fileVersion{device: stat.Dev, inode: stat.Ino, size: stat.Size, changedAt: stat.Ctim}, nil
}

type cachedChecksum struct {
	version  fileVersion
	checksum string
}

// checksumCache has files' SHA-256 checksums by path, so that a check every second
// reads no file that is unchanged.
type checksumCache map[string]cachedChecksum

// get returns a file's current checksum.
func (c checksumCache) get(path string) (string, error) {
	version, err := versionOf(path)
	if err != nil {
		return "", err
	}
	if cached, ok := c[path]; ok && cached.version == version {
		return cached.checksum, nil
	}

	content, err := os.Open(path) //nolint:gosec // Reading the named files is the job.
	if err != nil {
		return "", err
	}
	defer func() { _ = content.Close() }()
	checksum, err := checksumOf(content)
	if err != nil {
		return "", err
	}

	c[path] = cachedChecksum{version: version, checksum: checksum}
	return checksum, nil
}

func checksumOf(content io.Reader) (string, error) {
	hash := sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
