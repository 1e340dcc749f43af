package claude

import (
	"bufio"
	"bytes"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/host/agent"
)

func (r *rig) bare(args ...string) *exec.Cmd {
	cmd := exec.Command(r.executable, append(args, "-p")...)
	cmd.Dir, cmd.Env = r.spec.Dir, r.spec.Env
	return cmd
}

func TestFirstRequestIsSmall(t *testing.T) {
	r := newRig(t, agent.Chat)
	cmd := r.bare()
	cmd.Stdin = strings.NewReader("hi")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	bare := float64(len(r.model.Last().Body))
	r.spec.SystemPrompt = strings.Repeat("x", 2000)
	for profile, limit := range map[string]float64{"chat": 0.63, "capture": 0.12} {
		r.spec.Profile = agent.Profiles[profile]
		wantCode(t, say(t, r.start(), "hi"), "")
		size := float64(len(r.model.Last().Body))
		t.Logf("%s: %.0f bytes, %.2fx of %.0f", profile, size, size/bare, bare)
		if size/bare > limit {
			t.Errorf("%s is over %.2fx", profile, limit)
		}
	}
}

// BenchmarkWarmTurn alternates turns of a profile with those of a bare running Claude Code, and compares medians.
func BenchmarkWarmTurn(b *testing.B) {
	for _, profile := range profiles {
		b.Run(profile.Name, func(b *testing.B) {
			r := newRig(b, profile)
			r.write(r.config("skills/tea/SKILL.md"), "---\nname: tea\ndescription: Brews tea\n---\nSteep.")
			p, bareTurn := r.start(), startBare(b, r)
			var ours, bare []time.Duration
			for b.Loop() {
				ours = append(ours, timed(func() { wantCode(b, say(b, p, "hi"), "") }))
				bare = append(bare, timed(bareTurn))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "ms")
			b.ReportMetric(median(bare), "bare-ms")
			b.ReportMetric(median(ours)/median(bare), "x")
		})
	}
}

func startBare(b *testing.B, r *rig) (turn func()) {
	cmd := r.bare("--verbose", "--output-format=stream-json", "--input-format=stream-json")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = stdin.Close(), cmd.Wait() })
	lines := bufio.NewReader(stdout)
	return func() {
		_, err := io.WriteString(stdin, `{"type":"user","message":{"role":"user","content":"hi"}}`+"\n")
		for line := []byte{}; err == nil && !bytes.Contains(line, []byte(`"type":"result"`)); {
			line, err = lines.ReadBytes('\n')
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

// timed first lets the other process finish what it does after a turn.
func timed(f func()) time.Duration {
	time.Sleep(50 * time.Millisecond)
	start := time.Now()
	f()
	return time.Since(start)
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
