package land

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"bridge/host/agent/worktree"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

const (
	// answerPatience is for reaching the other side. It ends what asks in a way that we cannot switch off, as a keychain may.
	answerPatience = 30 * time.Second
	pushPatience   = 15 * time.Minute
)

// PushPlan is what a push would do.
type PushPlan struct {
	Branch
	Cargo
	Remote string  `json:"remote" doc:"The remote's name."`
	URL    string  `json:"url" doc:"Its addresses, without any password."`
	GitHub *GitHub `json:"github,omitempty" doc:"Where a pull request would be opened, if one was asked for."`
}

// PlanPush says what pushing the commit would do, as far as the last fetch tells. It uses no network.
func (l Lander) PlanPush(ctx context.Context, b Branch, pullRequest bool) (PushPlan, error) {
	at, err := l.open(ctx, b)
	if err != nil {
		return PushPlan{}, err
	}
	plan, _, err := at.planPush(ctx, pullRequest)
	return plan, err
}

func (l *landing) planPush(ctx context.Context, pullRequest bool) (plan PushPlan, h hooks, err error) {
	plan = PushPlan{Branch: l.Branch, Remote: l.pushRemote()}
	if err := l.ready(ctx); err != nil {
		return plan, h, err
	} else if plan.Remote == "" {
		return plan, h, fault.New(CodeNoRemote, "the repository has no remote, or several and no origin: add one, or set remote.pushDefault")
	} else if err := l.checkPrograms(ctx, `^(core\.(sshcommand|gitproxy)|credential\..*helper|remote\..*\.(receivepack|vcs))$`); err != nil {
		return plan, h, err
	}
	urls, err := l.git.Run(ctx, "remote", "get-url", "--push", "--all", "--", plan.Remote)
	if plan.URL = anonymous(urls); err != nil {
		return plan, h, err
	}
	if pullRequest {
		if plan.GitHub, err = l.findGitHub(ctx, plan.Remote); err != nil {
			return plan, h, err
		}
	}
	if h, err = l.findHooks(ctx, l.git, "pre-push"); err == nil {
		plan.Cargo, err = l.cargo(ctx, "--remotes="+plan.Remote, h)
	}
	plan.Unsigned = plan.Unsigned || l.git.Enabled("push.gpgsign")
	return plan, h, err
}

// pushRemote returns the remote that the owner's git would push the build's starting branch to, or "".
func (l *landing) pushRemote() string {
	config, branch := l.git.Config(), "branch."+l.Worktree.From
	var all []string
	for key := range config {
		if rest, ok := strings.CutPrefix(key, "remote."); ok && strings.HasSuffix(rest, ".url") {
			all = append(all, strings.TrimSuffix(rest, ".url"))
		}
	}
	for _, name := range []string{config[branch+".pushremote"], config["remote.pushdefault"], config[branch+".remote"], l.Worktree.Remote(), "origin"} {
		if slices.Contains(all, name) {
			return name
		}
	}
	if len(all) == 1 {
		return all[0]
	}
	return ""
}

// Push carries out a plan. It sends the one commit to the branch's own name, and never with force.
func (l Lander) Push(ctx context.Context, plan PushPlan) error {
	at, err := l.open(ctx, plan.Branch)
	if err != nil {
		return err
	}
	now, h, err := at.planPush(ctx, plan.GitHub != nil)
	if err != nil {
		return err
	}
	if now.Commits <= plan.Commits { // some or all may have been pushed since
		now.Commits, now.Earlier, now.Unsigned = plan.Commits, plan.Earlier, plan.Unsigned
	}
	if !reflect.DeepEqual(now, plan) {
		return changed()
	}
	g, disarm, err := h.arm(l.online(at.git).With(map[string]string{"remote." + plan.Remote + ".mirror": "false"}))
	defer disarm()
	push := func(patience time.Duration, options ...string) error {
		args := slices.Concat([]string{"git", "push", "--porcelain", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"},
			options, []string{"--", plan.Remote, plan.Commit + ":refs/heads/" + plan.Worktree.Branch})
		return failure(g.Exec(ctx, proc.Spec{Args: args, Timeout: patience}))
	}
	if err == nil {
		err = push(answerPatience, "--dry-run", "--no-verify")
	}
	if err == nil {
		err = push(pushPatience)
	}
	return err
}

// online lets git use the network, with an ssh that never asks.
func (l Lander) online(g worktree.Git) worktree.Git {
	vars := []string{"GIT_ALLOW_PROTOCOL=file:git:http:https:ssh"}
	command := cmp.Or(l.getenv("GIT_SSH_COMMAND"), g.Config()["core.sshcommand"])
	if command == "" && l.getenv("GIT_SSH") == "" {
		command = "ssh"
	}
	if program, _, _ := strings.Cut(command, " "); programName(program) == "ssh" {
		vars = append(vars, "GIT_SSH_COMMAND="+program+" -o BatchMode=yes"+command[len(program):]) // ssh takes an option's first value
	}
	return g.With(nil, vars...)
}

func (l Lander) getenv(name string) (value string) {
	for _, v := range l.Env {
		if rest, ok := strings.CutPrefix(v, name+"="); ok {
			value = rest
		}
	}
	return value
}

var (
	credentials = regexp.MustCompile(`://[^/\s]*@`)
	needsForce  = regexp.MustCompile(`\[rejected\] \((non-fast-forward|fetch first)\)`)
	needsLogin  = regexp.MustCompile(`terminal prompts disabled|Authentication failed|Permission denied \(|Host key verification failed|` +
		`unable to get password|HTTP 401|gh auth login`)
)

func anonymous(text string) string { return credentials.ReplaceAllString(text, "://") }

// failure gives a program that talked to the other side its error, if it has one.
func failure(result proc.Result, err error) error {
	said := anonymous(strings.TrimSpace(result.Stderr + "\n" + result.Stdout))
	switch {
	case errors.Is(err, proc.ErrTimeout):
		return fault.New(CodeTimeout, "%w", err)
	case err != nil || result.Code == 0:
		return err
	case needsForce.MatchString(said):
		return fault.New(CodeRejected, "%.2000s", said)
	case needsLogin.MatchString(said):
		return fault.New(CodeLogin, "%.2000s", said)
	}
	return fault.New(worktree.CodeGitFailed, "%.2000s", said)
}
