"""Buffers follow the honest clients' training batches."""

import pytest

import byzopt
from byzopt._problem import begin

torch = pytest.importorskip("torch")
nn = torch.nn


def loss(x, y, rows):
    return x * y(rows).square().mean()


def problem(training, validation=100.0, upper=loss):
    """A client for each mean in `training`. Every batch has the unbiased variance 2."""
    spread = torch.tensor([[-1.0], [1.0]])
    clients = [([mean + spread], [validation + spread]) for mean in training]
    return byzopt.torch.Problem(upper, loss, torch.ones(()), nn.BatchNorm1d(1), clients)


def statistics(module):
    return module.running_mean.item(), module.running_var.item(), module.num_batches_tracked.item()


def after(rounds, mean):
    return pytest.approx((mean * (1 - 0.9**rounds), 2 - 0.9**rounds, rounds), abs=1e-5)


@pytest.mark.parametrize("solver", ["br-fedbim", "br-fedbip(p=0.01)", "fednest", "prometheus"])
def test_they_take_one_training_batch_a_round_and_no_validation_batch(solver):
    result = byzopt.solve(problem([1.0, 2.0, 6.0]), solver, "mean", 0, 5, 0.01)
    assert statistics(result.y) == after(5, 3.0)


@pytest.mark.parametrize("poison", [1e4, float("nan")])
@pytest.mark.parametrize("attack", ["protocol", "negate", "alie"])
def test_an_attacker_has_no_part_in_them(attack, poison):
    result = byzopt.solve(
        problem([1.0, 2.0, 6.0, poison]), "br-fedbi", "cwtm", 1, 5, 0.01, attack=attack
    )
    assert statistics(result.y) == after(5, 3.0)


@pytest.mark.parametrize("poison", [1e4, float("nan")])
def test_a_tolerated_client_with_poisoned_rows_is_trimmed(poison):
    result = byzopt.solve(problem([1.0, 2.0, 6.0, poison]), "br-fedbi", "cwtm", 1, 5, 0.01)
    assert 1 - 0.9**5 < result.y.running_mean < 6 * (1 - 0.9**5)


def test_a_loss_in_eval_mode_reads_what_its_client_has_gathered():
    seen = []

    def upper(x, y, rows):
        seen.append(y.running_mean.item())
        value = loss(x, y.eval(), rows)
        y.train()
        return value

    byzopt.solve(problem([10.0, 20.0], upper=upper), "br-fedbi", "mean", 0, 3, 0.01)
    assert seen == pytest.approx([0, 0, 1, 2, 1.9, 3.8])


def test_each_result_keeps_those_of_its_own_round_and_run():
    shared, results = problem([1.0, 2.0, 6.0]), []
    for _ in range(2):
        byzopt.check_derivatives(shared)
        byzopt.solve(shared, "br-fedbi", "mean", 0, 2, 0.01, callback=results.append)
    assert [statistics(result.y) for result in results] == [after(1, 3.0), after(2, 3.0)] * 2


def test_those_of_x_and_those_that_a_module_assigns_follow_too():
    class Centre(nn.Linear):
        def __init__(self):
            super().__init__(1, 1)
            self.register_buffer("centre", torch.zeros(()))
            self.register_buffer("mask", torch.tensor([-torch.inf, 0.1]))
            self.register_buffer("cache", torch.empty(0), persistent=False)
            self.cached = 0

        def forward(self, rows):
            if self.cached < len(rows):
                self.cache, self.cached = torch.ones(len(rows), 1), len(rows)
            self.centre = (self.centre + rows.mean()) / 2
            return super().forward(rows) * self.cache[: len(rows)]

    def swapped(x, y, rows):
        return loss(y, x, rows)

    clients = [([torch.full((2, 1), mean)], [torch.full((3, 1), 9.0)]) for mean in (1.0, 2.0, 9.0)]
    own = byzopt.torch.Problem(swapped, swapped, Centre(), torch.ones(()), clients)
    learnt = byzopt.solve(own, "br-fedbi", "mean", 0, 2, 0.001).x
    assert learnt.centre == 3 and torch.equal(learnt.mask, Centre().mask)


def test_an_oracle_that_starts_anew_goes_on_from_what_it_saved():
    shared, state = problem([10.0]), {"another entry": None}
    for rounds in (1, 2, 3):
        (oracle,), (x, y, _) = begin(shared)
        oracle.resume(state)
        oracle("lower", x, y, byzopt.Batch(0, 1), ("gradient",), y)
        state = oracle.saved()
        learnt = shared._restore("y", y, shared._gather([oracle.oracle], 0))
        assert statistics(learnt) == after(rounds, 10.0)
