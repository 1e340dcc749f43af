package harness

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"

	"bridge/host/sys/sandbox"
	"bridge/tests/tools"
)

// Network is two network namespaces with one cable between them. The hub's ssh runs in one, and an sshd of the test's
// own in the other. Neither reads anything of this machine's ssh.
type Network struct {
	KnownHosts string // the hub's file, which has the other computer's key
	w          *World
	ends       [2]string // a process in each
}

// OverSSH lets the hub reach another computer as target, with a key that is restricted as the manual shows.
// It must be called before the hub starts. It skips the test where namespaces cannot be made.
func (w *World) OverSSH(target string, other *World) *Network {
	w.T.Helper()
	if exec.Command(tools.Need(w.T, "unshare"), "--net", "--mount", "true").Run() != nil {
		w.T.Skip("only root can make network namespaces")
	}
	n, dir := &Network{w: w}, w.T.TempDir()
	path := func(name string) string { return filepath.Join(dir, name) }
	for i := range n.ends {
		holder := w.Spawn(exec.Command("unshare", "--net", "--mount", "sh", "-c", "mount -t tmpfs none /run && mkdir -m 755 /run/sshd && echo ready && exec sleep 7200"))
		w.Eventually("a namespace", func() bool { return holder.Stdout() != "" })
		n.ends[i] = fmt.Sprint(holder.Cmd.Process.Pid)
	}
	n.run(0, "ip link add name cable type veth peer name cable netns "+n.ends[1])
	for i, key := range []string{"hub", "host"} {
		n.run(i, fmt.Sprintf("ip address add 192.0.2.%d/24 dev cable && ip link set cable up && ssh-keygen -q -t ed25519 -N '' -C test -f %s", i+1, path(key)))
	}
	public := func(name string) string {
		key, err := os.ReadFile(path(name + ".pub"))
		w.Must(err)
		return string(key)
	}
	// The command goes back to the test's own network, where the daemon and its model listen.
	serve := fmt.Sprintf("#!/bin/sh\necho a greeting of the shell\nexec nsenter --net=/proc/%d/ns/net env -i", os.Getpid())
	for _, word := range append(other.Env, other.Binary) {
		serve += " " + sandbox.Quote(word)
	}
	w.WriteAt(path("authorized"), fmt.Sprintf(`restrict,command="%s computer serve" %s`, w.WriteAt(path("bridge"), serve+` "$@"`+"\n"), public("hub")))
	w.WriteAt(path("sshd"), fmt.Sprintf("ListenAddress 192.0.2.2\nHostKey %s\nAuthorizedKeysFile %s\nPidFile none\nStrictModes no\nUsePAM no\n"+
		"AuthenticationMethods publickey\nPermitUserRC no\nSetEnv HOME=%s\n", path("host"), path("authorized"), dir))
	sshd := w.Spawn(n.command(1, tools.Need(w.T, "/usr/sbin/sshd"), "-D", "-e", "-f", path("sshd")))
	w.Eventually("sshd", func() bool { return strings.Contains(sshd.Stderr(), "listening") })
	w.T.Cleanup(func() { n.run(1, "ip link set cable up") }) // so that its sessions hear of the end

	me, err := user.Current()
	w.Must(err)
	n.KnownHosts = w.WriteAt(path("known"), "192.0.2.2 "+public("host"))
	config := w.WriteAt(path("config"), fmt.Sprintf("Host %s\nHostName 192.0.2.2\nUser %s\nIdentityFile %s\nIdentitiesOnly yes\nIdentityAgent none\n"+
		"UserKnownHostsFile %s\nGlobalKnownHostsFile /dev/null\nStrictHostKeyChecking no\n", target, me.Username, path("hub"), n.KnownHosts))
	w.WithSSH(target, fmt.Sprintf(`exec nsenter --net=/proc/%s/ns/net env -i %s -F %s "$@"`, n.ends[0], tools.Need(w.T, "ssh"), config))
	return n
}

func (n *Network) command(end int, args ...string) *exec.Cmd {
	cmd := exec.Command("nsenter", append([]string{"--net", "--mount", "--target", n.ends[end]}, args...)...)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	return cmd
}

func (n *Network) run(end int, line string) {
	n.w.T.Helper()
	if out, err := n.command(end, "sh", "-c", line).CombinedOutput(); err != nil {
		n.w.T.Fatalf("%s: %v\n%s", line, err, out)
	}
}

// Cut pulls the cable, of which neither ssh nor sshd hears.
func (n *Network) Cut() { n.run(1, "ip link set cable down") }

// Mend plugs it in again.
func (n *Network) Mend() { n.run(1, "ip link set cable up") }
