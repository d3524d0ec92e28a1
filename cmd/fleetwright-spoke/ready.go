package main

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"
)

// readyFile is the path of a file that shows the installer's readiness, or "" for none. The
// pod is on the host's network, where the port of an HTTP probe could clash with anything.
type readyFile string

// maxReadyAge keeps an installer that hangs from staying ready.
const maxReadyAge = 30 * time.Second

// set refreshes the file, or removes it.
func (f readyFile) set(ready bool) error {
	if f == "" {
		return nil
	}
	if ready {
		return os.WriteFile(string(f), []byte("verified\n"), 0o600)
	}

	err := os.Remove(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func readyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ready FILE",
		Short: "Succeed if the ready file of install-cni is fresh",
		Args:  cobra.ExactArgs(1),
		Run: func(command *cobra.Command, args []string) {
			info, err := os.Stat(args[0])
			if err != nil || time.Since(info.ModTime()) > maxReadyAge {
				// Returning an error would overwrite the installer's termination message.
				command.PrintErrln("The files on the node are not verified")
				os.Exit(1)
			}
		},
	}
}
