package controllers

import "github.com/fleetwright/fleetwright/controllers/notifier"

// AddNotifierController adds the controller that reports on add-ons and repairs.
func (s *Set) AddNotifierController() error {
	notifiers := &notifier.Reconciler{
		Client:    s.client,
		Clock:     s.options.Clock,
		Directory: s.directory,
		Data:      s.inputs,
		Events:    s.events,
		Egress:    s.egress,
	}
	return notifiers.SetupWithManager(s.mgr)
}
