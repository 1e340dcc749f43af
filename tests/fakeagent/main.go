// Command fakeagent speaks Claude Code's stream-json, for the faults that the real program cannot be made to show.
//
// It answers "echo: " and the message. Words anywhere in the message add a fault:
//
//	fake:hang        answers, then neither reads nor exits
//	fake:exit        answers, then exits
//	fake:silent      uses a tool, then prints nothing more and ignores interrupts
//	fake:deaf        prints nothing more and ignores interrupts
//	fake:slow        is silent for a second inside a shell command
//	fake:die         exits 1 in mid-turn, with awkward characters on stderr
//	fake:huge        prints a line of 12 MB
//	fake:overlong    prints a line of 65 MB
//	fake:unknown     prints an unknown event, and lines that are not JSON
//	fake:noisy       writes 1 MB to stderr
//	fake:grandchild  starts a process that never ends, and prints "pid N" as text
//	fake:permission  asks to run `touch done`, and answers "allow" or "deny"
//	fake:withdraw    asks, and takes the request back
//	fake:abandon     asks, and exits 1
//	fake:wait        waits for an interrupt
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

type object = map[string]any

type input struct {
	Type     string
	ID       string `json:"request_id"`
	Request  struct{ Subtype string }
	Message  struct{ Content string }
	Response struct{ Response struct{ Behavior string } }
}

type agent struct {
	session string
	stdin   *json.Decoder
}

func main() {
	switch args := os.Args[1:]; {
	case slices.Contains(args, "--version"):
		fmt.Println("0.0.0 (fake)")
	case slices.Contains(args, "auth"):
		fmt.Println(`{"loggedIn":true}`)
	case slices.Contains(args, "--sleep"):
		hang()
	default:
		a := agent{stdin: json.NewDecoder(os.Stdin)}
		for _, arg := range args {
			if flag, value, _ := strings.Cut(arg, "="); flag == "--session-id" || flag == "--resume" {
				a.session = value
			}
		}
		for {
			a.turn(a.await("user").Message.Content)
		}
	}
}

func (a agent) turn(text string) {
	has := func(word string) bool { return strings.Contains(text, "fake:"+word) }
	answer := "echo: " + text
	a.print(object{"type": "system", "subtype": "init", "model": "fake"})
	a.disturb(has)
	switch {
	case has("silent"):
		a.command(0, "done")
		hang()
	case has("deaf"):
		hang()
	case has("die"):
		fmt.Fprintln(os.Stderr, "fatal: bad_thing [here] <x>")
		os.Exit(1)
	case has("permission"):
		a.ask()
		answer = a.await("control_response").Response.Response.Behavior
	case has("withdraw"):
		a.ask()
		time.Sleep(100 * time.Millisecond)
		a.print(object{"type": "control_cancel_request", "request_id": "request"})
	case has("abandon"):
		a.ask()
		time.Sleep(100 * time.Millisecond)
		os.Exit(1)
	case has("wait"):
		a.await("control_request")
		a.print(object{"type": "result", "is_error": true, "terminal_reason": "aborted_streaming"})
		return
	}
	a.say(object{"type": "text", "text": answer})
	a.print(object{
		"type": "result", "subtype": "success", "result": answer,
		"model_usage_since_last_result": object{"fake": object{"inputTokens": 10, "outputTokens": 20, "costUSD": 0.001}},
	})
	if has("exit") {
		os.Exit(0)
	}
	if has("hang") {
		hang()
	}
}

// disturb shows the faults after which a turn goes on.
func (a agent) disturb(has func(string) bool) {
	if has("huge") {
		a.command(0, strings.Repeat("x", 12<<20))
	}
	if has("overlong") {
		fmt.Println("{" + strings.Repeat(" ", 65<<20) + "}")
	}
	if has("slow") {
		a.command(time.Second, "done")
	}
	if has("unknown") {
		a.print(object{"type": "novelty", "result": 7})
		fmt.Print("warning: not JSON\n\n{\"cut\":\n")
	}
	if has("noisy") {
		fmt.Fprint(os.Stderr, strings.Repeat("noise\n", 1<<20/6))
	}
	if has("grandchild") {
		cmd := exec.Command(os.Args[0], "--sleep")
		if err := cmd.Start(); err != nil {
			panic(err)
		}
		a.say(object{"type": "text", "text": fmt.Sprint("pid ", cmd.Process.Pid)})
	}
}

func (a agent) command(takes time.Duration, output string) {
	a.say(object{"type": "tool_use", "id": "tool", "name": "Bash", "input": object{"command": "work"}})
	time.Sleep(takes)
	result := object{"type": "tool_result", "tool_use_id": "tool", "content": output}
	a.print(object{"type": "user", "message": object{"content": []object{result}}})
}

func (a agent) ask() {
	request := object{"subtype": "can_use_tool", "tool_name": "Bash", "input": object{"command": "touch done"}}
	a.print(object{"type": "control_request", "request_id": "request", "request": request})
}

func (a agent) say(block object) {
	a.print(object{"type": "assistant", "message": object{"model": "fake", "content": []object{block}}})
}

func (a agent) print(line object) {
	line["session_id"] = a.session
	if json.NewEncoder(os.Stdout).Encode(line) != nil {
		os.Exit(1)
	}
}

// await returns the next input of a type, and exits at the end of input.
func (a agent) await(kind string) input {
	for {
		var in input
		if a.stdin.Decode(&in) != nil {
			os.Exit(0)
		}
		if in.Type == "control_request" && in.Request.Subtype != "interrupt" {
			a.print(object{"type": "control_response", "response": object{"subtype": "success", "request_id": in.ID}})
		} else if in.Type == kind {
			return in
		}
	}
}

// hang outlasts any test, but not a forgotten one by much.
func hang() {
	time.Sleep(time.Hour)
	os.Exit(1)
}
