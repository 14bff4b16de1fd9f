"""Why a download failed and what to do, in words for a page. Flags and variables go in the command line's hint."""

import ssl
from collections.abc import Iterator
from dataclasses import dataclass

from huggingface_hub import constants, errors

from grading.common.errors import UserError, is_disk_full, is_read_only
from grading.training.encoders.needed_files import NoSafeWeights
from grading.values.settings import ENCODER_VARIABLE

NAME_A_FOLDER = f"An encoder's folder can be named with --encoder FOLDER, or in {ENCODER_VARIABLE}."
_IT_STAFF = "whoever looks after this computer"
_OR_CARRY = (
    'The encoder can also be brought from another computer: see "A computer with no network" in the manual.'
)
_HOW_TO_CARRY = f"There, run `second-marker fetch NAME --to FOLDER`. {NAME_A_FOLDER}"
_MOVE_THE_CACHE = "HF_HUB_CACHE names another folder for downloads."
_SIGN_IN = "An account that has access can be used through HF_TOKEN."


class OddAnswer(Exception):
    """What came back is not what the hub sends."""


class Unfinished(Exception):
    """The files that arrived are not those that were listed."""


@dataclass(frozen=True)
class _Fault:
    what_happened: str
    what_to_do: str
    command_line_hint: str = ""


def explained(encoder: str, error: Exception, *, part_is_here: bool = False) -> UserError:
    fault = _fault(list(_causes(error)))
    part = " What is already on this computer may be only a part of it, so it is not used." * part_is_here
    return UserError(
        f"The encoder '{encoder}' could not be downloaded: {fault.what_happened}.{part} {fault.what_to_do}",
        command_line_hint=fault.command_line_hint,
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _fault(causes: list[BaseException]) -> _Fault:
    # By name, since which HTTP library raises them depends on the version of the hub's client.
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    if any(isinstance(cause, NoSafeWeights) for cause in causes):
        return _Fault(
            "its weights are not published as safetensors, the only kind that is safe to load",
            "Choose another encoder.",
        )
    if any(map(is_disk_full, causes)):
        return _Fault(
            f"there is no space left on the disk that holds {constants.HF_HUB_CACHE}",
            "Make room, then try again.",
            _MOVE_THE_CACHE,
        )
    # A firewall can refuse a connection with the same number as a disk refuses a file.
    if any(map(is_read_only, causes)) and "TransportError" not in kinds:
        return _Fault(
            f"{constants.HF_HUB_CACHE}, where downloads are kept, is read-only or closed to you",
            f"Ask {_IT_STAFF} for permission to write there, then try again.",
            _MOVE_THE_CACHE,
        )
    if isinstance(error := causes[0], OSError) and error.filename:
        return _Fault(
            f"{error.filename} could not be written ({error.strerror})",
            f"Ask {_IT_STAFF} to check that folder, then try again.",
            _MOVE_THE_CACHE,
        )
    if refusal := next((cause for cause in causes if isinstance(cause, errors.HfHubHTTPError)), None):
        return _refused(refusal)
    return _not_delivered(causes, kinds)


def _refused(refusal: errors.HfHubHTTPError) -> _Fault:
    status = refusal.response.status_code
    if isinstance(refusal, errors.GatedRepoError):
        return _Fault("its publisher gives it only to approved accounts", "Choose another encoder.", _SIGN_IN)
    if status == 407:
        return _proxy_fault()
    if status == 429:
        return _Fault(
            "the Hugging Face hub has had too many requests from this network",
            "Wait five minutes, then try again.",
        )
    if status >= 500 or status == 408:
        return _Fault(f"the Hugging Face hub has a fault of its own (error {status})", "Try again later.")
    if isinstance(refusal, errors.RemoteEntryNotFoundError):
        return _Fault("one of its files is missing from the Hugging Face hub", "Try again later.")
    if refusal.response.headers.get("X-Error-Message", "").startswith("Invalid credentials"):
        return _Fault(
            "the Hugging Face hub did not accept this computer's sign-in",
            f"Ask {_IT_STAFF} to renew or remove it.",
            "It is in HF_TOKEN, or was stored by `hf auth login`.",
        )
    if status in (401, 404):
        return _Fault(
            "it is neither a folder here nor a public encoder on the Hugging Face hub",
            "Check the spelling, with the publisher's name before the slash. A private encoder cannot be seen.",
            _SIGN_IN,
        )
    return _network_fault(
        f"the Hugging Face hub or this network's filter refused it (error {status})",
        f"Check the name, or ask {_IT_STAFF} to allow huggingface.co and hf.co.",
    )


def _not_delivered(causes: list[BaseException], kinds: set[str]) -> _Fault:
    if "OfflineModeIsEnabled" in kinds:
        return _network_fault(
            "this computer is set to work without the Hugging Face hub",
            f"Ask {_IT_STAFF} to allow downloads.",
            "Unset HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE to allow them.",
        )
    is_proxy_misset = isinstance(causes[0], ValueError | ImportError) and "proxy" in str(causes[0]).lower()
    if "ProxyError" in kinds or is_proxy_misset:
        return _proxy_fault()
    if "TimeoutException" in kinds:
        return _network_fault(
            "the Hugging Face hub took too long to answer", "Check the connection, then try again."
        )
    if "ConnectError" in kinds and any(isinstance(cause, ssl.SSLError) for cause in causes):
        return _network_fault(
            "no secure connection to the Hugging Face hub could be made",
            f"Check this computer's date. If the network inspects traffic, ask {_IT_STAFF} to install its "
            "certificate.",
            "SSL_CERT_FILE names a file of trusted certificates.",
        )
    if "ConnectError" in kinds:
        return _network_fault(
            "the Hugging Face hub is out of reach",
            "Check that this computer is online, through its proxy if it has one, then try again.",
        )
    if kinds & {"TransportError", "Unfinished"} or str(causes[0]).startswith("Consistency check failed"):
        return _Fault(
            "the download was cut off before it was whole",
            "Check the connection, then try again. The files that did arrive are kept.",
        )
    if kinds & {"OddAnswer", "FileMetadataError", "ValueError", "HTTPError"}:
        return _network_fault(
            "the answer that came was not the Hugging Face hub's",
            "The network may want you to sign in first. Open huggingface.co in a browser, then try again.",
        )
    return _network_fault(
        f"something unexpected went wrong ({type(causes[0]).__name__})",
        f"Try again, and if it fails again tell {_IT_STAFF}.",
    )


def _proxy_fault() -> _Fault:
    return _network_fault(
        "this network's proxy did not let the request through",
        f"Ask {_IT_STAFF} to check the proxy's settings, and to allow huggingface.co and hf.co.",
        "The proxy is named in HTTPS_PROXY.",
    )


def _network_fault(what_happened: str, what_to_do: str, hint: str = "") -> _Fault:
    return _Fault(what_happened, f"{what_to_do} {_OR_CARRY}", f"{_HOW_TO_CARRY} {hint}".strip())
