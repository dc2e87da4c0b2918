package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// pipePatience is how long an answer is awaited from anything but a terminal. A CI job's
// input is often a pipe that stays open and silent.
const pipePatience = 3 * time.Second

// approval is the value of --auto-approve.
type approval struct{ given bool }

func addApprovalFlag(cmd *cobra.Command) *approval {
	a := &approval{}
	cmd.Flags().BoolVar(&a.given, "auto-approve", false, "do not ask")
	return a
}

// ask returns nil if the answer is yes, or was given in advance.
func (a *approval) ask(cmd *cobra.Command, question string) error {
	if a.given {
		return nil
	}
	prompt := cmd.ErrOrStderr()
	fmt.Fprintf(prompt, "%s\nOnly \"yes\" approves: ", printable(question))
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- line
	}()
	var giveUp <-chan time.Time
	typed := isTerminal(os.Stdin)
	if !typed {
		giveUp = time.After(pipePatience)
	}
	var answer string
	select {
	case answer = <-answers:
	case <-giveUp:
	}
	if !typed || !strings.HasSuffix(answer, "\n") {
		fmt.Fprintln(prompt)
	}
	switch {
	case strings.TrimSpace(answer) == "yes":
		return nil
	case answer == "" && !typed:
		return errors.New("there is no terminal to ask, so nothing was changed; pass --auto-approve")
	}
	return errors.New("not approved, so nothing was changed")
}
