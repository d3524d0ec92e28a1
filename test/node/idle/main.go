// Command idle is the program of the real-node tests' pods. It writes $MESSAGE to
// the file $RECORD, if that is set, and waits to be stopped. In the DCGM exporter's
// place it reports the code $XID. It crashes after $CRASH_AFTER, if that is set.
package main

import (
	"log"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/fleetwright/fleetwright/internal/testenv/devices"
)

func main() {
	if path := os.Getenv("RECORD"); path != "" {
		if err := os.WriteFile(path, []byte(os.Getenv("MESSAGE")), 0o600); err != nil {
			log.Fatal(err)
		}
	}
	if address := os.Getenv("DCGM_EXPORTER_LISTEN"); address != "" {
		exporter := &devices.Exporter{HostLabel: "Hostname=" + strconv.Quote(os.Getenv("NODE_NAME"))}
		xid, _ := strconv.ParseInt(os.Getenv("XID"), 10, 32)
		exporter.XID.Store(xid)
		go func() {
			log.Fatal((&http.Server{Addr: address, Handler: exporter, ReadHeaderTimeout: time.Minute}).ListenAndServe())
		}()
	}
	if lifetime, err := time.ParseDuration(os.Getenv("CRASH_AFTER")); err == nil {
		time.AfterFunc(lifetime, func() {
			_ = os.WriteFile("/dev/termination-log", []byte("out of patience"), 0o600)
			os.Exit(3)
		})
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	<-stop
}
