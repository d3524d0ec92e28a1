package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
	"github.com/fleetwright/fleetwright/internal/hardware/sensors"
)

const usernameVariable, passwordVariable = "FLEETWRIGHT_USERNAME", "FLEETWRIGHT_PASSWORD"

type probeFlags struct {
	sensors.Options
	caFile, output string
	timeout        time.Duration
}

func probeCommand() *cobra.Command {
	var f probeFlags
	command := &cobra.Command{
		Use:   "probe redfish|dpapi URL",
		Short: "Read a BMC or a differential pressure sensor once",
		Long: "Read a BMC or a differential pressure sensor once, as the collector would.\n" +
			"Credentials, if it needs any, come from $" + usernameVariable + " and $" + passwordVariable + ".",
		Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			f.Endpoint = args[1]
			return f.run(command.Context(), args[0], command.OutOrStdout())
		},
	}
	host, _ := os.Hostname()
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "text", "text or json")
	flags.StringVar(&f.Sensor, "sensor", "", "redfish: the inlet's sensor, by its name or its path")
	flags.StringVar(&f.Node, "node", host, "dpapi: the node to ask for, unless the URL has a path under /api/sensor/")
	flags.StringVar(&f.caFile, "ca-file", "", "certificates to trust, in PEM")
	flags.StringVar(&f.TLS.ServerName, "server-name", "", "the name to expect in the certificate")
	flags.BoolVar(&f.TLS.InsecureSkipVerify, "insecure-skip-verify", false, "accept any certificate")
	flags.DurationVar(&f.timeout, "timeout", time.Minute, "how long to wait in all")
	return command
}

func (f probeFlags) run(ctx context.Context, kind string, out io.Writer) error {
	if f.output != "text" && f.output != "json" {
		return errors.Errorf("--output is %q: use text or json", f.output)
	}
	source, err := f.open(kind)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	reading, err := source.Read(ctx)
	// What could be read is shown, even beside a failure.
	if reading == (sensors.Reading{}) {
		return err
	}
	if err != nil && reading.InletCelsius != nil {
		fmt.Fprintln(os.Stderr, "warning: the power could not be read:", err)
		err = nil
	}
	text := describe(reading)
	if f.output == "json" {
		encoded, _ := json.MarshalIndent(reading, "", "  ") // Its numbers are finite.
		text = string(encoded) + "\n"
	}
	if _, printed := io.WriteString(out, text); err == nil {
		return printed
	}
	return err
}

func (f probeFlags) open(kind string) (_ sensors.Source, err error) {
	if username, password := os.Getenv(usernameVariable), os.Getenv(passwordVariable); username != "" || password != "" {
		if f.Credentials, err = device.NewCredentials([]byte(username), []byte(password)); err != nil {
			return nil, errors.Errorf("set both $%s and $%s, or neither", usernameVariable, passwordVariable)
		}
		// The user has typed the address, so no node can have chosen it.
		f.AllowedNetworks = []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0), netip.PrefixFrom(netip.IPv6Unspecified(), 0)}
	}
	if f.caFile != "" {
		bundle, err := os.ReadFile(f.caFile)
		if err != nil {
			return nil, errors.Wrap(err, "--ca-file")
		}
		f.TLS.CABundle = string(bundle)
	}
	switch kind {
	case "redfish":
		f.Type = v1alpha1.SensorRedfish
		return sensors.NewInlet(f.Options)
	case "dpapi":
		f.Type = v1alpha1.SensorDifferentialPressureAPI
		return sensors.NewDeltaP(f.Options)
	}
	return nil, errors.Errorf("the kind of device is %q: use redfish or dpapi", kind)
}

func describe(reading sensors.Reading) string {
	var text strings.Builder
	line := func(name string, value *float64, unit string) {
		if value != nil {
			fmt.Fprintf(&text, "%-9s %g %s\n", name+":", *value, unit)
		}
	}
	line("Inlet", reading.InletCelsius, "°C")
	line("Power", reading.PowerWatts, "W")
	line("Pressure", reading.DeltaPPascals, "Pa")
	if reading.Sensor != "" {
		fmt.Fprintf(&text, "%-9s %s\n", "Sensor:", reading.Sensor)
	}
	return text.String()
}
