package land

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bridge/tests/must"
)

const withRemote = "git init -q --bare ~/remote; git remote add origin ~/remote\n"

func (s *scratch) push(code string) PushPlan {
	s.Helper()
	plan, err := s.PlanPush(s.Context(), s.b, false)
	s.code(err, "")
	s.code(s.Push(s.Context(), plan), code)
	return plan
}

func TestAPushSendsOneBranchAndNeverForces(t *testing.T) {
	s := newScratch(t, withRemote+`git tag -am v1 v1; git config push.followTags true; git config remote.origin.mirror true
		git config remote.origin.push '+refs/*:refs/*'; hook .git/hooks/pre-push 'make; touch ~/ran'`)
	s.equal(must.Get(s.Offer(t.Context(), s.b)), Offer{Merge: true, Push: true})
	plan := s.push("")
	s.equal(plan.Cargo, Cargo{Commits: 2, Earlier: 1, Skipped: []string{"pre-push"}})
	s.code(s.Push(t.Context(), plan), "")
	s.equal(s.sh("test ! -e ~/ran; git -C ~/remote show-ref"), s.b.Commit+" refs/heads/bridge/fix")

	theirs := s.sh("cd ~/remote; git update-ref refs/heads/bridge/fix $(git commit-tree -m theirs bridge/fix^{tree}); git show-ref")
	s.push(CodeRejected)
	s.equal(s.sh("git -C ~/remote show-ref"), theirs)
	s.sh("git remote set-url origin ~/elsewhere")
	s.code(s.Push(t.Context(), plan), CodeChanged)
}

func TestAMergedBuildsCommitIsStillItsOwn(t *testing.T) {
	s := newScratch(t, withRemote)
	s.sh("git merge -q bridge/fix")
	s.equal(s.push("").Cargo, Cargo{Commits: 2, Earlier: 1})
}

func TestTheOwnersHookCanRefuseAPush(t *testing.T) {
	s := newScratch(t, withRemote+"hook .git/hooks/pre-push 'exit 1'")
	s.push("git_failed")
	s.equal(s.sh("git -C ~/remote for-each-ref"), "")
}

func TestAPushNeverAsksForAPassword(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(server.Close)
	s := newScratch(t, "hook ~/ask 'touch ~/ran'; git config core.askPass ~/ask; git remote add origin "+server.URL+"/shop")
	s.Env = append(s.Env, "SSH_ASKPASS="+s.home+"/ask")
	s.push(CodeLogin)
	s.sh("git remote set-url origin " + strings.Replace(server.URL, "//", "//me:secret@", 1) + "/shop")
	s.equal(s.push(CodeLogin).URL, server.URL+"/shop")

	s.sh(`hook ~/ssh 'echo "$*" >~/args; echo "Permission denied (publickey)." >&2; exit 255'
		git config core.sshCommand ~/ssh; git remote set-url origin me@localhost:shop`)
	s.push(CodeLogin)
	s.sh("test ! -e ~/ran; grep -q BatchMode=yes ~/args")

	s.sh("git config core.sshCommand 'sh a'")
	_, err := s.PlanPush(t.Context(), s.b, false)
	s.code(err, CodeProgram)
}
