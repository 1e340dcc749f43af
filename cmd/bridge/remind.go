package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"bridge/host/ops/autostart"
	"bridge/host/script/api"
)

const maxReminderBytes = 16 << 10

func remindCommand() *cobra.Command {
	cmd := jsonCommand("remind TIME TEXT", "Set, list or cancel reminders that ring in the chat")
	cmd.Long = "Set a reminder that rings in the owner's chat, or from an agent's run in that run's chat.\n" +
		"Times are read as in the chat, in the owner's zone. An ambiguous one sets nothing, and its meanings are listed."
	cmd.Example = `  bridge remind "in 20 min" "take the bread out"
  bridge remind tomorrow 9am to call the dentist
  bridge remind "2030-03-05 17:00" "renew the domain"
  bridge remind "every weekday at 8am" "stretch"`
	list := cmd.Flags().Bool("list", false, "list the reminders, soonest first")
	cancel := cmd.Flags().String("cancel", "", "cancel the reminder with this `ID`")
	run := cmd.Flags().Bool("run", false, "propose the text as a prompt to run at a time that repeats")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if size := len(strings.Join(args, " ")); size > maxReminderBytes {
			return badUsage("a reminder may take 16 KB, and this takes %d bytes", size)
		} else if (len(args) == 0) != (*list || *cancel != "") || *list && *cancel != "" {
			return badUsage("give either a time and a text, or --list, or --cancel ID")
		}
		result, err := remind(cmd, api.RemindRequest{Args: args, Cancel: *cancel, Run: *run})
		if err != nil {
			return err
		}
		if result.Problem != "" {
			return errors.Join(show(cmd, result, ""), remindProblem(result))
		}
		verb := "Set: "
		if *list {
			verb = ""
		} else if *cancel != "" {
			verb = "Cancelled: "
		} else if result.Proposed {
			verb = "Proposed, and set once its button in the chat is pressed:"
		}
		return show(cmd, result, lines(result.Reminders, func(r api.Reminder) string {
			if r.Repeats != "" {
				r.When += fmt.Sprintf(" (%s%s)", r.Repeats, map[bool]string{true: ", paused"}[r.Paused])
			}
			return fmt.Sprintf("%s%s  %s  %q", verb, r.ID, r.When, r.Text)
		}))
	}
	return withFreeText(cmd)
}

// remind makes a request, and joins the pages in which a long list comes.
func remind(cmd *cobra.Command, request api.RemindRequest) (all api.RemindResult, err error) {
	for {
		var page api.RemindResult
		if err := autostart.Call(cmd.Context(), "remind", request, &page); err != nil {
			return all, err
		}
		switch {
		case request.Offset == 0:
			all = page
		case page.Total != all.Total || len(page.Reminders) == 0: // one rang or was set meanwhile, which moved the pages
			all.Reminders = nil
		default:
			all.Reminders = append(all.Reminders, page.Reminders...)
		}
		if request.Offset = len(all.Reminders); request.Offset >= all.Total {
			return all, nil
		}
	}
}

func remindProblem(result api.RemindResult) error {
	switch result.Problem {
	case "not_found":
		return errors.New("no reminder has that id: see `bridge remind --list`")
	case "full":
		return errors.New("no more timers can be set: cancel some")
	case "ambiguous":
		meanings := lines(result.Reminders, func(r api.Reminder) string { return "  " + r.When })
		return badUsage("nothing was set, because that time is ambiguous. Say which of these you mean:\n%s", strings.TrimSuffix(meanings, "\n"))
	}
	return badUsage("nothing was set: %s", map[string]string{
		"no_time":    `no time was found that can be read in full. Write one such as "in 2h", "tomorrow 9am" or "2030-03-05 17:00"`,
		"past":       "that time has passed",
		"invalid":    "there is no such date or time",
		"too_far":    "that is more than 20 years away",
		"repeats":    `no time that repeats was found that can be read in full. Write one such as "every weekday at 8am"`,
		"too_long":   "what is proposed may take 3,000 characters",
		"no_project": "no project has exactly that name",
		"owner_only": "only the owner can have a prompt repeat",
	}[result.Problem])
}
