package remote

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

// codeRefused marks a failure that trying again will not mend.
const codeRefused = "refused"

// greetingPatience leaves time for a jump host, and for a daemon to start.
const greetingPatience = time.Minute

// sshOptions outrank the owner's configuration, which decides all else. Nothing prompts, no host key is accepted, and
// nothing of the hub's is forwarded. The connection is never a shared one, so that its own key and keep-alives apply.
const sshOptions = `BatchMode=yes StrictHostKeyChecking=yes UpdateHostKeys=no ConnectTimeout=10 ServerAliveInterval=30 ServerAliveCountMax=3
	ForwardAgent=no ForwardX11=no GSSAPIDelegateCredentials=no ClearAllForwardings=yes ControlPath=none RemoteCommand=none`

// ssh is the standard streams of a running ssh.
type ssh struct {
	*bufio.Reader
	io.Writer
	tree  *proc.Tree
	pipes []*os.File

	mu   sync.Mutex
	said []byte // the end of its error output
}

func (s *ssh) Close() error {
	s.tree.Stop(0)
	for _, pipe := range s.pipes {
		_ = pipe.Close() // it may be closed twice
	}
	return nil
}

type stderr struct{ *ssh }

func (s stderr) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.said = append(s.said, p...)
	s.said = s.said[max(0, len(s.said)-1000):]
	return len(p), nil
}

// dial starts ssh, and returns once the other daemon has greeted.
func (h *Hub) dial(ctx context.Context, at Address) (*ssh, error) {
	args := []string{"ssh", "-T"}
	for option := range strings.FieldsSeq(sshOptions) {
		args = append(args, "-o", option)
	}
	cmd, err := proc.Command(append(args, "--", at.Target, cmp.Or(at.Program, "bridge")+" computer serve"), h.Settings.Home, h.Settings.ProbeEnv())
	if err != nil {
		return nil, fault.New(codeRefused, "cannot run ssh, so install OpenSSH's client here: %v", err)
	}
	theirIn, out, err := os.Pipe()
	in, theirOut, again := os.Pipe()
	s := &ssh{Reader: bufio.NewReader(in), Writer: out, pipes: []*os.File{in, out}}
	if cmd.Stdin, cmd.Stdout, cmd.Stderr = theirIn, theirOut, (stderr{s}); err == nil && again == nil {
		s.tree, err = proc.Start(cmd, h.Registry)
	}
	if _, _ = theirIn.Close(), theirOut.Close(); s.tree == nil {
		return nil, errors.Join(err, again, in.Close(), out.Close())
	}
	ctx, cancel := context.WithTimeout(ctx, greetingPatience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { s.tree.Stop(0) })()
	if err := s.greeting(at); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// greeting passes over what the other computer's shell prints as it starts.
func (s *ssh) greeting(at Address) error {
	for range 1000 {
		line, err := s.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return s.failure(at)
		}
		protocol, version := 0, ""
		if _, err := fmt.Sscanf(string(line[max(0, strings.LastIndex(string(line), "bridge computer ")):]), Greeting, &protocol, &version); err == nil {
			return agree(protocol, version)
		}
	}
	return fault.New(codeRefused, "what answered there is not bridge: check the command in its authorized_keys")
}

func agree(protocol int, version string) error {
	if protocol == Protocol {
		return nil
	}
	side := map[bool]string{true: "there", false: "on the hub"}[protocol < Protocol]
	return fault.New(codeRefused, "its bridge (%.40q) speaks protocol %d, and the hub's speaks %d: upgrade and restart bridge %s", version, protocol, Protocol, side)
}

// failure says why ssh has ended, and what to do.
func (s *ssh) failure(at Address) error {
	select {
	case <-s.tree.Done():
	case <-time.After(5 * time.Second):
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	said := printable(string(s.said), 1000)
	for _, known := range [][2]string{
		{"Host key verification failed", "the hub accepts no host key by itself, so run `ssh " + at.Target + "` once and check the key"},
		{"Permission denied (", "put the hub's public key in authorized_keys there. It must need no passphrase"},
		{`unknown command "computer"`, "upgrade bridge there"},
		{"not found", noProgram}, {"not recognized", noProgram}, {"No such file", noProgram},
	} {
		if strings.Contains(said, known[0]) {
			return fault.New(codeRefused, "%s: %s", strings.TrimSuffix(said, "."), known[1])
		}
	}
	return errors.New(cmp.Or(said, "it did not answer"))
}

const noProgram = "install bridge there, or give its full path with --program"

// printable makes one short line of what another computer has said, which cannot steer a terminal.
func printable(text string, length int) string {
	return fmt.Sprintf("%.*s", length, strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
}
