package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// A Server is a contender in a process of its own. It reads a request from each line, and answers "ok" or a complaint.
type Server struct {
	process  *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
	// Greeting is its first line.
	Greeting string
}

// Serve starts a Server, with more variables in its environment.
func Serve(ctx context.Context, env []string, args ...string) (*Server, error) {
	s := &Server{process: exec.CommandContext(ctx, args[0], args[1:]...)}
	s.process.Env, s.process.Stderr = append(os.Environ(), env...), os.Stderr
	requests, inErr := s.process.StdinPipe()
	answers, outErr := s.process.StdoutPipe()
	if err := errors.Join(inErr, outErr, s.process.Start()); err != nil {
		return nil, err
	}
	s.requests, s.answers = requests, bufio.NewReader(answers)
	greeting, err := s.answers.ReadString('\n')
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s did not start", args[0]), s.Close())
	}
	s.Greeting = strings.TrimSpace(greeting)
	return s, nil
}

// Ask sends the words of a request, and waits for its answer.
func (s *Server) Ask(request string) error {
	if _, err := io.WriteString(s.requests, request+"\n"); err != nil {
		return err
	}
	answer, err := s.answers.ReadString('\n')
	if err == nil && answer != "ok\n" {
		err = errors.New(strings.TrimSpace(answer))
	}
	return err
}

// Close waits for the process to end.
func (s *Server) Close() error { return errors.Join(s.requests.Close(), s.process.Wait()) }
