package main

import (
	"context"
	"fmt"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This file times one install or one update, in real and in simulated clusters alike.

// step is the delivery of one version of an add-on.
type step struct {
	who     contender
	addon   addon
	version int
	// healthy are the clusters that no fault ever touches.
	healthy []string
	// hasFault ends the step once the healthy clusters have the objects.
	hasFault bool
	// limit ends the step early, unless it is 0.
	limit time.Duration
	// isProfiled is set if -profiles applies.
	isProfiled bool
	// countsWrites waits for the writes to the hub to end, and counts them.
	countsWrites bool
}

func (f *fleet) install(who contender, a addon) step {
	return step{who: who, addon: a, version: firstVersion, healthy: f.names}
}

func (s step) title() string {
	if s.version == firstVersion {
		return "install"
	}
	return "update"
}

// outcome has the times of a step, in seconds from its start.
type outcome struct {
	// arrival is when the last cluster had every object, and healthyArrival the same for the healthy clusters.
	arrival, healthyArrival float64
	// ready is when the contender said so on the hub. It is 0 if that was not awaited.
	ready float64
	// costs are for one cluster.
	costs []figure
}

func (b *bench) timeStep(ctx context.Context, f *fleet, s step) (outcome, error) {
	ctx, cancel := f.sandbox.Manager.WhileRunning(ctx)
	defer cancel()

	start, err := f.prepare(ctx, s)
	if err != nil {
		return outcome{}, err
	}
	var ready *readyWatch
	if !s.who.reportsIn.Empty() && !s.hasFault {
		if ready, err = f.watchReady(ctx, s); err != nil {
			return outcome{}, err
		}
	}
	var profiles profiles
	if s.isProfiled {
		if profiles, err = b.startProfiles(ctx, f, fmt.Sprintf("%dobjects-%s-%s", s.who.objects, s.title(), s.addon)); err != nil {
			return outcome{}, err
		}
		defer profiles.abandon()
	}
	spending, err := f.openAccount(ctx, s.who.meters)
	if err != nil {
		return outcome{}, err
	}

	f.stopwatch.start(s.addon, s.version, s.who.objects)
	if err := start(); err != nil {
		return outcome{}, err
	}
	if err := f.awaitArrival(ctx, s); err != nil {
		return outcome{}, err
	}
	var result outcome
	_, result.arrival = f.stopwatch.read(f.names)
	_, result.healthyArrival = f.stopwatch.read(s.healthy)
	if err := spending.noteProcessorTime("until arrival"); err != nil {
		return outcome{}, err
	}

	if ready != nil {
		readyAt, err := ready.await()
		if err != nil {
			return outcome{}, errors.Wrapf(err, "waiting until %s reports %s as Ready", s.who.name, s.addon)
		}
		result.ready = readyAt.Sub(f.stopwatch.startedAt).Seconds()
		if err := spending.noteProcessorTime("until Ready"); err != nil {
			return outcome{}, err
		}
	}
	if err := profiles.save(ctx); err != nil {
		return outcome{}, err
	}
	if ready != nil && s.countsWrites {
		err = spending.noteHubWrites(ctx)
	}
	result.costs = spending.figures
	return result, err
}

// prepare does what is not timed, and returns what starts the delivery.
func (f *fleet) prepare(ctx context.Context, s step) (func() error, error) {
	hub := f.sandbox.Hub
	if s.version != firstVersion {
		update := s.who.update(s.addon)
		return func() error { return hub.ApplyObject(ctx, update) }, nil
	}
	if s.who.requests == nil {
		objects := s.addon.objects()
		return func() error { return applyDirectly(ctx, f.clients, objects) }, nil
	}

	if s.who.source != nil {
		source, err := s.who.source(s.addon)
		if err != nil {
			return nil, err
		}
		if err := hub.ApplyObject(ctx, source); err != nil {
			return nil, err
		}
	}
	requests := s.who.requests(s.addon)
	create := func(request *unstructured.Unstructured) error { return hub.Create(ctx, request) }
	return func() error { return forAllAtOnce(requests, create) }, nil
}

func forAllAtOnce(objects []*unstructured.Unstructured, do func(*unstructured.Unstructured) error) error {
	var group errgroup.Group
	for _, object := range objects {
		group.Go(func() error { return do(object) })
	}
	return errors.WithStack(group.Wait())
}

func (f *fleet) awaitArrival(ctx context.Context, s step) error {
	awaited := f.names
	if s.hasFault {
		awaited = s.healthy
	}
	return await(ctx, 20*time.Millisecond, func() error {
		done, _ := f.stopwatch.read(awaited)
		isOutOfTime := s.limit > 0 && time.Since(f.stopwatch.startedAt) >= s.limit
		if done < len(awaited) && !isOutOfTime {
			return errors.Errorf("%s brought %s to %d of %d clusters", s.who.name, s.addon, done, len(awaited))
		}
		return nil
	})
}

// remove takes an add-on away again, so that each run finds the same fleet.
func (f *fleet) remove(ctx context.Context, who contender, a addon) error {
	if who.requests == nil {
		return f.deleteObjects(ctx, a)
	}

	err := forAllAtOnce(who.requests(a), func(request *unstructured.Unstructured) error {
		if err := f.sandbox.Hub.Delete(ctx, request); err != nil {
			return err
		}
		return await(ctx, 200*time.Millisecond, func() error {
			err := f.sandbox.Hub.Get(ctx, client.ObjectKeyFromObject(request), request)
			if err == nil {
				return errors.Errorf("%s %s still exists", request.GetKind(), request.GetName())
			}
			return client.IgnoreNotFound(err)
		})
	})
	if err != nil {
		return err
	}
	return f.deleteObjects(ctx, a)
}
