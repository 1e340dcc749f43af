package acp

import (
	"context"
	"errors"

	"bridge/host/agent/trial"
)

// Subject implements trial.Engine. Only a preset has switches: a declared agent is held by its box alone.
func (e Engine) Subject([]string) (trial.Subject, error) {
	p := e.known()
	if p.stage == nil {
		return trial.Subject{}, errors.ErrUnsupported
	}
	program, err := e.find()
	return trial.Subject{
		Engine: e.Name(), Command: append([]string{program}, p.Command[1:]...), Package: p.npm, Tested: p.tested, GoBack: "npm install -g " + p.npm + "@" + p.tested,
		Run: func(ctx context.Context, t *trial.Trial, careful bool) error {
			if err := p.stage(t); err != nil {
				return err
			}
			tried := Engine{Choice: e.Choice, Env: e.Env, State: t.Path("state")}
			tried.Choice.Unconfined = t.Spec.Sandbox == nil
			s, err := tried.start(t.Spec)
			if err != nil {
				return err
			}
			s.onTrial, s.careful = true, careful
			return t.TakeRefusing(ctx, s)
		},
	}, err
}

// heedVerdict runs before each start of the program, which may have updated itself since the last.
func (s *session) heedVerdict() error {
	if subject, err := s.engine.Subject(nil); err == nil && !s.onTrial { // a missing program fails at its start
		spec := s.spec
		if s.Unconfined {
			spec.Sandbox = nil
		}
		v := subject.Verdict(spec)
		if s.careful = s.careful || v.Careful(); v.Refusal() != nil {
			return v.Refusal()
		}
	}
	s.spec.Profile.Trusted = s.spec.Profile.Trusted && !s.careful
	return nil
}
