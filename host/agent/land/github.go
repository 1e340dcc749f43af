package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/sys/clip"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

const (
	maxLogs     = 4       // how many failed checks have their logs fetched
	maxLogShown = 5000    // how many bytes are kept of each
	maxLogRead  = 1 << 25 // and how many are read
)

// GitHub is where a pull request goes.
type GitHub struct {
	Repo string `json:"repo" doc:"The repository, as HOST/OWNER/NAME."`
	Base string `json:"base" doc:"The branch there to merge into."`
	Head string `json:"head" doc:"The build's branch, after its owner's name if it is pushed to a fork."`
}

var (
	remoteURL = regexp.MustCompile(`^(?:[a-z+]+://)?(?:[^/]*@)?(?:ssh\.|www\.)?(\w[\w.-]+)(?::\d+/|[:/]+)(\w[\w.-]*)/([\w.-]+?)(?:\.git)?/?$`)
	pullURL   = regexp.MustCompile(`(?m)^https?://(\w[^/\s]*)/([^/\s]+/[^/\s]+)/pull/\d+$`)
	jobURL    = regexp.MustCompile(`/actions/runs/\d+/jobs?/(\d+)`)
)

// gh runs outside the project, where it finds nothing that an agent wrote.
func (l Lander) gh(ctx context.Context, patience time.Duration, stdin string, args ...string) (proc.Result, error) {
	home, _ := os.UserHomeDir() // or else where we are
	return proc.Run(ctx, proc.Spec{
		Args: append([]string{"gh"}, args...), Dir: home, Env: slices.Concat(l.Env, noPrompts), Stdin: stdin, Timeout: patience, MaxOutput: maxLogRead,
	})
}

// findGitHub says where a pull request would go for a branch that is pushed to remote. It uses no network.
func (l *landing) findGitHub(ctx context.Context, remote string) (*GitHub, error) {
	config, from := l.git.Config(), l.Worktree.From
	target, base := remote, from
	if upstream := cmp.Or(config["branch."+from+".remote"], l.Worktree.Remote()); config["remote."+upstream+".url"] != "" {
		target, base = upstream, cmp.Or(strings.TrimPrefix(config["branch."+from+".merge"], "refs/heads/"), from)
	}
	known, err := l.git.Run(ctx, "for-each-ref", "--format=%(refname)", "refs/remotes/"+target)
	if err != nil {
		return nil, err
	} else if from == "" || known != "" && !slices.Contains(strings.Fields(known), "refs/remotes/"+target+"/"+base) &&
		known != "refs/remotes/"+target+"/"+l.Worktree.Branch {
		return nil, fault.New(CodeNoBase, "%s does not have the branch that the build began from: push that first", target)
	}
	repo := l.repoOf(ctx, target)
	fork := repo
	if remote != target {
		fork = l.repoOf(ctx, remote)
	}
	if repo == nil || fork == nil {
		return nil, fault.New(CodeNoGitHub, "gh is not installed, or not logged in where %s is: run gh auth login", target)
	}
	found := &GitHub{Repo: strings.Join(repo, "/"), Base: base, Head: l.Worktree.Branch}
	if fork[1] != repo[1] {
		found.Head = fork[1] + ":" + found.Head
	}
	return found, nil
}

// repoOf returns a remote's host, owner and name, if gh is logged in to that host.
func (l *landing) repoOf(ctx context.Context, remote string) []string {
	expanded, _ := l.git.Run(ctx, "remote", "get-url", "--", remote)
	for _, url := range slices.Compact([]string{l.git.Config()["remote."+remote+".url"], expanded}) {
		if m := remoteURL.FindStringSubmatch(url); m != nil && strings.Contains(url, ":") {
			if failure(l.gh(ctx, 10*time.Second, "", "auth", "token", "--hostname="+m[1])) == nil {
				return m[1:]
			}
		}
	}
	return nil
}

// PullRequest pushes as planned, and returns the address of the branch's pull request, which it opens if there is none.
func (l Lander) PullRequest(ctx context.Context, plan PushPlan, title, body string) (string, error) {
	if plan.GitHub == nil {
		return "", fault.New(CodeNoGitHub, "that is a plan for a push alone: plan a pull request")
	} else if err := l.Push(ctx, plan); err != nil {
		return "", err
	}
	to := plan.GitHub
	result, err := l.gh(ctx, 2*answerPatience, body, "pr", "create", "--repo="+to.Repo, "--base="+to.Base, "--head="+to.Head,
		"--title="+title, "--body-file=-")
	if url := pullURL.FindString(result.Stdout + "\n" + result.Stderr); url != "" { // gh names one that exists in its refusal
		return url, nil
	}
	return "", fmt.Errorf("the branch is pushed, but gh opened no pull request: %w", cmp.Or(failure(result, err), errors.New("it gave no address")))
}

// Checks is how a pull request stands.
type Checks struct {
	Open    bool    `json:"open" doc:"It is neither merged nor closed."`
	Commit  string  `json:"commit" doc:"The commit that the checks are of."`
	Pending int     `json:"pending" doc:"How many have yet to end."`
	Passed  int     `json:"passed" doc:"How many passed, or were skipped."`
	Failed  []Check `json:"failed" doc:"Those that ended in any other way."`
}

// Check is one that failed. Others wrote all of it, so it is data, and not for a prompt.
type Check struct {
	Name string `json:"name" doc:"Its name."`
	URL  string `json:"url" doc:"Where it tells more."`
	Log  string `json:"log" doc:"Its own short account, or if that was asked for, its log up to the last error."`
}

// Checks asks about the pull request at url. With logs it also fetches those of the first failed GitHub Actions jobs.
func (l Lander) Checks(ctx context.Context, url string, logs bool) (Checks, error) {
	pull := pullURL.FindStringSubmatch(url)
	if pull == nil || pull[0] != url {
		return Checks{}, fault.New("invalid", "%.200q is not the address of a pull request", url)
	}
	result, err := l.gh(ctx, answerPatience, "", "pr", "view", url, "--json=state,headRefOid,statusCheckRollup")
	if err := failure(result, err); err != nil {
		return Checks{}, err
	}
	view := gjson.Parse(result.Stdout)
	checks := Checks{Open: view.Get("state").Str == "OPEN", Commit: view.Get("headRefOid").Str, Failed: []Check{}}
	for _, c := range view.Get("statusCheckRollup").Array() {
		// A check run has a conclusion once it has ended, and a commit status has a state.
		switch outcome := cmp.Or(c.Get("conclusion").Str, c.Get("state").Str); outcome {
		case "", "PENDING", "EXPECTED":
			checks.Pending++
		case "SUCCESS", "NEUTRAL", "SKIPPED":
			checks.Passed++
		default:
			check := Check{cmp.Or(c.Get("name").Str, c.Get("context").Str), cmp.Or(c.Get("detailsUrl").Str, c.Get("targetUrl").Str), outcome}
			if job := jobURL.FindStringSubmatch(check.URL); logs && job != nil && len(checks.Failed) < maxLogs {
				log, err := l.gh(ctx, answerPatience, "", "api", "--hostname="+pull[1], "repos/"+pull[2]+"/actions/jobs/"+job[1]+"/logs")
				if failure(log, err) == nil { // logs expire
					check.Log = upToLastError(log.Stdout)
				}
			}
			checks.Failed = append(checks.Failed, check)
		}
	}
	return checks, ctx.Err()
}

// upToLastError returns the part of a job's log that tells why it failed. What follows is the runner's tidying up.
func upToLastError(log string) string {
	if at := strings.LastIndex(log, "##[error]"); at >= 0 {
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at] + line
	}
	return clip.End(log, maxLogShown)
}
