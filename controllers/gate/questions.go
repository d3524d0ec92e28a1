package gate

// This file puts an AddonRollout's questions to the add-on's webhook gates.

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
	"github.com/fleetwright/fleetwright/internal/addon/gate/webhook"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// A webhook without an answer is asked again after as long as it has been without one, within these bounds.
const (
	minAskInterval = 2 * time.Second
	maxAskInterval = time.Minute
)

// questionPass is one round of requests for one AddonRollout.
type questionPass struct {
	reconciler *Reconciler
	record     *v1alpha1.AddonRollout
	now        time.Time
	// answers becomes the new status.answers.
	answers []v1alpha1.WaveAnswer
}

// request is one question to one gate.
type request struct {
	progress *v1alpha1.RolloutProgress
	gate     v1alpha1.Gate
	// result points into the pass's answers.
	result *v1alpha1.GateResult

	found finding.Finding
	err   error
}

// asking returns the rollouts in a record that have a question.
func asking(record *v1alpha1.AddonRollout) []*v1alpha1.RolloutProgress {
	all := []*v1alpha1.RolloutProgress{record.Spec.Progress, record.Spec.CredentialsProgress}
	return slices.DeleteFunc(all, func(progress *v1alpha1.RolloutProgress) bool { return progress == nil || progress.Question == nil })
}

// isAwaited reports whether a rollout still waits for the answers to its question.
func isAwaited(progress *v1alpha1.RolloutProgress) bool {
	wasRefused := progress.Failure != nil && progress.Failure.Cluster == ""
	return !wasRefused && !progress.Complete && !slices.Contains(progress.ClearedWaves, progress.Question.Wave)
}

// questionChanged passes the updates that bring a new question, or change whether one is awaited.
func questionChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, _ := e.ObjectOld.(*v1alpha1.AddonRollout)
		after, _ := e.ObjectNew.(*v1alpha1.AddonRollout)
		isSame := func(a, b *v1alpha1.RolloutProgress) bool {
			return a.Question.ID == b.Question.ID && isAwaited(a) == isAwaited(b)
		}
		return before.UID != after.UID || !slices.EqualFunc(asking(before), asking(after), isSame)
	}}
}

func (r *Reconciler) planQuestions(ctx context.Context, request ctrl.Request) (task, error) {
	cached := &v1alpha1.AddonRollout{}
	if err := r.Client.Get(ctx, request.NamespacedName, cached, client.UnsafeDisableDeepCopy); err != nil {
		return nil, errors.WithStack(client.IgnoreNotFound(err))
	}
	// A record that names another namespace's add-on must not get that add-on's Secrets used.
	ref := cached.Spec.Addon
	isAddonsOwn := cached.Namespace == ref.Namespace && cached.Name == names.AddonRollout(ref)
	if len(asking(cached)) == 0 || !isAddonsOwn || cached.DeletionTimestamp != nil {
		return nil, nil
	}
	p := &questionPass{reconciler: r, record: cached.DeepCopy(), now: r.Clock.Now()}
	return p.run, nil
}

func (p *questionPass) run(ctx context.Context) (time.Time, error) {
	r := p.reconciler
	if err := r.Client.CheckCurrent(ctx, p.record); err != nil {
		return time.Time{}, err
	}
	addon, err := r.findAddon(ctx, p.record.Spec.Addon)
	if err != nil {
		return time.Time{}, err
	}
	hub, err := reconcile.GetNamespace(ctx, r.Client, r.Directory.ManagerNamespace)
	if err != nil {
		return time.Time{}, err
	}
	isStopped := addon == nil || addon.GetDeletionTimestamp() != nil || pause.Suspension(addon) != "" || pause.Freezes(hub, pause.Delivery)
	if isStopped {
		return p.now.Add(pollPeriod), nil
	}

	requests := p.chooseRequests(addon.GetAddonSpec().Rollout.Gates)
	if err := p.writeAnswers(ctx); err != nil {
		return time.Time{}, err
	}
	if err := p.askAll(ctx, requests); err != nil {
		return time.Time{}, err
	}
	return p.nextRound(requests), nil
}

// chooseRequests sets p.answers, with a result for every gate that is asked, and returns what to ask.
func (p *questionPass) chooseRequests(gates []v1alpha1.Gate) []*request {
	var requests []*request
	for _, progress := range asking(p.record) {
		stored := findAnswer(p.record.Status.Answers, progress.Question.ID)
		// The capacity keeps the requests' pointers valid.
		results := make([]v1alpha1.GateResult, 0, len(gates))
		for _, g := range gates {
			previous := finding.Find(stored, g.Name)
			isDue := g.Webhook != nil && needsAsking(progress, g, previous, stored != nil)
			if g.Webhook == nil || (previous == nil && !isDue) {
				continue
			}

			result := finding.AtWork(p.now.Add(egress.Timeout), "Asking the webhook").Result(g, nil, p.now)
			if previous != nil {
				result = *previous
				result.ObserveOnly = g.ObserveOnly
			}
			results = append(results, result)
			if isDue {
				requests = append(requests, &request{progress: progress, gate: g, result: &results[len(results)-1]})
			}
		}
		if len(results) > 0 {
			p.answers = append(p.answers, v1alpha1.WaveAnswer{ID: progress.Question.ID, Gates: results})
		}
	}
	return requests
}

// needsAsking lets an observe-only gate have its one request, even if the wave has started without it.
func needsAsking(progress *v1alpha1.RolloutProgress, g v1alpha1.Gate, previous *v1alpha1.GateResult, isAnswered bool) bool {
	if isAwaited(progress) {
		return previous == nil || previous.Verdict == v1alpha1.VerdictUnknown
	}
	return finding.IsAtWork(previous) || (g.ObserveOnly && !isAnswered)
}

func findAnswer(answers []v1alpha1.WaveAnswer, id string) []v1alpha1.GateResult {
	for _, answer := range answers {
		if answer.ID == id {
			return answer.Gates
		}
	}
	return nil
}

// askAll sends the requests side by side, and stores each answer as it comes.
func (p *questionPass) askAll(ctx context.Context, requests []*request) error {
	finished := make(chan *request, len(requests))
	for _, one := range requests {
		go func() {
			defer func() { finished <- one }()
			defer recoverInto(&one.err)
			one.found, one.err = findingOf(p.ask(ctx, one.progress, one.gate))
		}()
	}

	var firstErr error
	for range requests {
		one := <-finished
		err := one.err
		if err == nil && ctx.Err() == nil {
			*one.result = one.found.Result(one.gate, one.result, p.reconciler.Clock.Now())
			err = p.writeAnswers(ctx)
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}

func (p *questionPass) ask(ctx context.Context, progress *v1alpha1.RolloutProgress, g v1alpha1.Gate) (finding.Finding, error) {
	r := p.reconciler
	addon := p.record.Spec.Addon
	secretName := g.Webhook.SecretRef.Name
	secret, err := r.readSecret(ctx, addon, secretName)
	if err != nil {
		return finding.Finding{}, err
	}
	receiver, err := webhook.NewReceiver(secretName, secret, r.Egress)
	if err != nil {
		return finding.Finding{}, blocked("Secret %s cannot be used: %s", secretName, err)
	}

	question := webhook.Question{
		ID:          progress.Question.ID,
		Gate:        g.Name,
		Addon:       addon,
		Revision:    progress.Revision,
		Change:      progress.ChangeName(),
		Wave:        progress.Question.Wave,
		Clusters:    progress.Question.Clusters,
		ObserveOnly: g.ObserveOnly,
	}
	return receiver.Ask(ctx, question, r.Clock.Now()), nil
}

// nextRound returns when the next request is due. While a question is awaited, it also polls for a new gate.
func (p *questionPass) nextRound(requests []*request) time.Time {
	now := p.reconciler.Clock.Now()
	var times []time.Time
	for _, one := range requests {
		if one.result.Verdict != v1alpha1.VerdictUnknown || !isAwaited(one.progress) {
			continue
		}
		interval := min(max(now.Sub(one.result.At.Time), minAskInterval), maxAskInterval)
		retryAfter := one.found.CheckAt.Sub(now)
		times = append(times, now.Add(max(interval, retryAfter)))
	}

	switch {
	case len(times) > 0:
		return slices.MinFunc(times, time.Time.Compare)
	case slices.ContainsFunc(asking(p.record), isAwaited):
		return now.Add(pollPeriod)
	}
	return time.Time{}
}

// writeAnswers stores status.answers if it has changed.
func (p *questionPass) writeAnswers(ctx context.Context) error {
	before := p.record.Status.Answers
	if equality.Semantic.DeepEqual(before, p.answers) {
		return nil
	}
	after := (&v1alpha1.AddonRolloutStatus{Answers: p.answers}).DeepCopy()
	isWritten, err := updateStatus(ctx, p.reconciler, p.record, func(newest *v1alpha1.AddonRollout) bool {
		newest.Status.Answers = after.DeepCopy().Answers
		return true
	})
	if !isWritten {
		return err
	}

	for _, answer := range after.Answers {
		p.reconciler.reportObservedFailures(p.record, findAnswer(before, answer.ID), answer.Gates)
	}
	p.record.Status.Answers = after.Answers
	return nil
}
