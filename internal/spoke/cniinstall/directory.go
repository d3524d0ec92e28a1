package cniinstall

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// file is one that should be on the node.
type file struct {
	name, sum string
	open      func() (io.ReadCloser, error)
}

// directory is one on the node, into which files are installed.
type directory struct {
	options *Options
	sums    checksums
	// shown is the path as the node's administrator knows it.
	shown, path string
	mode        os.FileMode
	// ours has the checksum of each file that was installed, by name.
	ours map[string]string
	// repairs has the recent times at which each file was put in place.
	repairs map[string][]time.Time
	// complete is true if the last install left no file to somebody else.
	complete bool
}

// A file that needs this many repairs in that time has another installer.
const maxRepairs, repairWindow = 10, time.Minute

// install puts each file in place, unless it is there or somebody else's is.
func (d *directory) install(files []file) error {
	unlock, err := d.lock()
	if err != nil {
		return d.explain("open "+d.shown, err)
	}
	defer unlock()
	if err := d.loadRecord(); err != nil {
		return err
	}
	var foreign []string
	var failure error
	d.complete = true
	for _, f := range files {
		shown := filepath.Join(d.shown, f.name)
		switch state, err := d.inspect(f); {
		case err != nil:
			failure = cmp.Or(failure, d.explain("read "+shown, err))
		case state == verified:
		case state == somebodyElses && d.options.Existing == Keep:
			d.complete = false
		case state == unusable && d.options.Existing == Keep:
			failure = cmp.Or(failure, fmt.Errorf("%s is somebody else's, and is empty or cannot be used: remove it", shown))
		case (state == somebodyElses || state == unusable) && d.options.Existing == Report:
			foreign = append(foreign, f.name)
		case d.isContested(f.name):
			failure = cmp.Or(failure, fmt.Errorf("%s keeps being replaced: take it out of the other installer, or out of this one", shown))
		default:
			if err = d.put(f); err == nil {
				d.options.Log.Info("Installed", "file", shown, "sha256", f.sum, "was", state)
			}
			failure = cmp.Or(failure, d.explain("install "+shown, err))
		}
	}
	if err := cmp.Or(failure, d.explain("write to "+d.shown, d.saveRecord())); err != nil {
		return err
	}
	if len(foreign) > 0 {
		return fmt.Errorf("%s has files that Fleetwright did not install, and that differ: set existingFiles to Overwrite or Keep. They are: %s", d.shown, strings.Join(foreign, " "))
	}
	return nil
}

// isContested counts a repair, and reports whether there have been too many.
func (d *directory) isContested(name string) bool {
	d.repairs[name] = append(slices.DeleteFunc(d.repairs[name], func(at time.Time) bool { return time.Since(at) > repairWindow }), time.Now())
	return len(d.repairs[name]) > maxRepairs
}

// lock keeps out another installer, such as a predecessor that is still stopping.
func (d *directory) lock() (unlock func(), err error) {
	if err := os.MkdirAll(d.path, 0o755); err != nil { //nolint:gosec // It is the usual mode of these directories.
		return nil, err
	}
	handle, err := os.Open(d.path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(handle.Fd()), unix.LOCK_EX); err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return func() { _ = handle.Close() }, nil
}

// state is how a file on the node compares with the wanted one.
type state string

const (
	verified      state = "verified"
	absent        state = "absent"
	outdated      state = "outdated or altered"
	somebodyElses state = "somebody else's"
	unusable      state = "somebody else's, and of no use"
)

func (d *directory) inspect(f file) (state, error) {
	path := filepath.Join(d.path, f.name)
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return absent, nil
	} else if err != nil {
		return "", err
	}
	var sum string
	if info.Mode().IsRegular() {
		if sum, err = d.sums.of(path); errors.Is(err, fs.ErrNotExist) {
			return absent, nil
		} else if err != nil {
			return "", err
		}
	}
	// Somebody else's identical file will do if its owner may use it, and stays theirs.
	const ownersRights = 0o500
	_, ours := d.ours[f.name]
	switch usable := info.Mode()&d.mode&ownersRights == d.mode&ownersRights; {
	case (ours || d.options.Existing == Overwrite) && sum == f.sum && info.Mode() == d.mode:
		d.ours[f.name] = sum
		return verified, nil
	case ours:
		return outdated, nil
	case !usable, info.IsDir(), info.Size() == 0:
		return unusable, nil
	case sum == f.sum && d.options.Existing != Overwrite:
		return verified, nil
	}
	return somebodyElses, nil
}

// put records a file as ours before it appears, so that a crash in between does
// not leave it looking like somebody else's.
func (d *directory) put(f file) error {
	content, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	return d.replace(f.name, content, d.mode, func(staged string) error {
		defer delete(d.sums, staged)
		if sum, err := d.sums.of(staged); err != nil {
			return err
		} else if sum != f.sum {
			return errors.New("the copy does not match its checksum")
		}
		d.ours[f.name] = f.sum
		return d.saveRecord()
	})
}

// replace writes a file beside its place and renames it. A plugin that is running
// keeps its old inode, and one that starts sees all of the old or all of the new.
// The staged name is fixed, so what a crash leaves is overwritten.
func (d *directory) replace(name string, content io.Reader, mode os.FileMode, approve func(staged string) error) error {
	staged := filepath.Join(d.path, "."+name+".fleetwright-new")
	_ = os.Remove(staged)
	out, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // The name has been checked.
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(staged) }()
	_, err = io.Copy(out, content)
	if err := errors.Join(err, out.Chmod(mode), out.Sync(), out.Close()); err != nil {
		return err
	}
	if err := approve(staged); err != nil {
		return err
	}
	if err := os.Rename(staged, filepath.Join(d.path, name)); err != nil {
		return err
	}
	parent, err := os.Open(d.path)
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

// removeAllBut deletes the other files that were installed. One that somebody has
// changed since is theirs, and stays.
func (d *directory) removeAllBut(kept []file) error {
	unlock, err := d.lock()
	if err != nil {
		return d.explain("open "+d.shown, err)
	}
	defer unlock()
	for _, name := range slices.Sorted(maps.Keys(d.ours)) {
		if slices.ContainsFunc(kept, func(f file) bool { return f.name == name }) {
			continue
		}
		path := filepath.Join(d.path, name)
		if sum, _ := d.sums.of(path); sum == d.ours[name] {
			if err := os.Remove(path); err != nil {
				return d.explain("remove "+filepath.Join(d.shown, name), err)
			}
			d.options.Log.Info("Removed", "file", filepath.Join(d.shown, name))
		}
		delete(d.ours, name)
	}
	return d.explain("write to "+d.shown, d.saveRecord())
}

// explain says what to do about a failure, which may be nil.
func (d *directory) explain(action string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EDQUOT):
		return fmt.Errorf("cannot %s: the disk is full. Free some space on the node", action)
	case errors.Is(err, unix.EROFS):
		return fmt.Errorf("cannot %s: the file system is read-only. Make it writable, or choose another directory", action)
	}
	var errno unix.Errno
	if errors.As(err, &errno) {
		err = errno // Its path would be the one inside the container.
	}
	return fmt.Errorf("cannot %s: %w", action, err)
}
