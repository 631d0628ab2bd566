from . import plots
from .checking.claims import alternatives as alternatives
from .checking.claims import at_optimum as at_optimum
from .checking.claims import check_alternatives as check_alternatives
from .checking.claims import check_claim as check_claim
from .checking.claims import check_dual as check_dual
from .checking.claims import check_equivalent as check_equivalent
from .checking.claims import check_gradient as check_gradient
from .checking.claims import check_identity as check_identity
from .checking.claims import check_inequality as check_inequality
from .checking.claims import check_optimum as check_optimum
from .checking.claims import claim as claim
from .checking.claims import equivalent as equivalent
from .checking.claims import gradient as gradient
from .checking.claims import identity as identity
from .checking.claims import inequality as inequality
from .checking.claims import is_dual as is_dual
from .checking.derivation import Derivation as Derivation
from .checking.findings import Finding as Finding
from .checking.relations import at_most as at_most
from .checking.relations import equal as equal
from .checking.trials import assume as assume
from .checking.trials import certified as certified
from .checking.trials import optimum as optimum
from .errors import InputError as InputError
from .errors import NoOptimumError as NoOptimumError
from .errors import NotApplicableError as NotApplicableError
from .errors import NotVerifiedError as NotVerifiedError
from .estimators.fisher import FisherDiscriminant as FisherDiscriminant
from .estimators.least_squares import LeastSquaresClassifier as LeastSquaresClassifier
from .estimators.perceptron import Perceptron as Perceptron
from .estimators.svdd import SVDD as SVDD
from .estimators.svm import SVM as SVM
from .formulations.dualizing import dual_steps as dual_steps
from .formulations.dualizing import dualize as dualize
from .formulations.formulation import Assumption as Assumption
from .formulations.formulation import Formulation as Formulation
from .formulations.formulation import formulation as formulation
from .formulations.printing import as_text as as_text
from .formulations.printing import latex as latex
from .formulations.task import Task as Task
from .formulations.written import from_latex as from_latex
from .methods import discriminants as discriminants
from .methods.bayesian import formulations as _bayesian
from .methods.fisher import formulations as _fisher
from .methods.generative import formulations as _generative
from .methods.least_squares import formulations as _least_squares
from .methods.logistic import formulations as _logistic
from .methods.perceptron import formulations as _perceptron
from .methods.perceptron.separability import separability as separability
from .methods.svdd import formulations as _svdd
from .methods.svm import formulations as _svm
from .running.loading import load_derivation as load_derivation
from .running.routes import equivalences as equivalences
from .running.routes import route as route
from .running.sweep import check as check
from .solution import Bounds as Bounds
from .solution import Certificate as Certificate
from .solution import Outcome as Outcome
from .solution import Solution as Solution
from .solving.compare import compare as compare
from .solving.solve import solve as solve
from .typed.audit import audit as audit

plot = plots
bayesian = _bayesian
fisher = _fisher
generative = _generative
least_squares = _least_squares
logistic = _logistic
perceptron = _perceptron
svdd = _svdd
svm = _svm
