import subprocess
import sys


def printed(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True).split()


def test_the_sdk_is_imported_by_preload_and_not_before():
    program = """
import sys, threading
from superagent.agent import compaction
from superagent.model import client as model
from superagent.model import sdk
from superagent.model import setup
print("openai" in sys.modules)
sdk.preload()
for thread in set(threading.enumerate()) - {threading.main_thread()}:
    thread.join()
print("openai" in sys.modules)
"""
    assert printed(program) == ["False", "True"]


def test_the_typed_models_wait_but_a_python_hook_still_finds_the_whole_sdk():
    program = """
import sys
from superagent.model.sdk import import_client
import_client()
print("openai.types.responses.response" in sys.modules)
import openai
from openai.types.responses import Response
print(Response.__name__, openai.types.Batch.__name__, hasattr(openai.types, "Nothing"))
print(openai.OpenAI(api_key="unused").chat.completions.create.__name__)
"""
    assert printed(program) == ["False", "Response", "Batch", "False", "create"]


def test_a_second_thread_finds_the_typed_models_while_the_first_still_loads_them():
    program = """
import sys, threading
from superagent.model.sdk import import_client
import_client()

def second():
    from openai.types import Model
    print(Model.__name__)

def interrupt(frame, event, argument):
    if frame.f_globals["__name__"] == "openai.types":
        sys.settrace(None)
        thread = threading.Thread(target=second)
        thread.start()
        thread.join()

sys.settrace(interrupt)
from openai.types import Batch
print(Batch.__name__)
"""
    assert printed(program) == ["Model", "Batch"]


def test_a_release_that_cannot_be_imported_leanly_is_imported_whole():
    program = """
import sys
from superagent.model import sdk
def refuse(self, module):
    raise ImportError("circular import")
sdk._DeferringLoader.exec_module = refuse
sdk.import_client()
print("openai.types.responses.response" in sys.modules)
"""
    assert printed(program) == ["True"]
