# Written by `pixelgate compile`, which replaces this file.
components:
  comp-evaluator:
    executorLabel: exec-evaluator
    inputDefinitions:
      parameters:
        data:
          parameterType: STRING
        run_id:
          parameterType: STRING
        settings:
          parameterType: STRING
        step:
          parameterType: STRING
        workdir:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        confusion_matrix:
          artifactType:
            schemaTitle: system.ClassificationMetrics
            schemaVersion: 0.0.1
        metrics:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        report:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
  comp-example-gen:
    executorLabel: exec-example-gen
    inputDefinitions:
      parameters:
        data:
          parameterType: STRING
        run_id:
          parameterType: STRING
        settings:
          parameterType: STRING
        step:
          parameterType: STRING
        workdir:
          parameterType: STRING
  comp-pusher:
    executorLabel: exec-pusher
    inputDefinitions:
      parameters:
        data:
          parameterType: STRING
        run_id:
          parameterType: STRING
        settings:
          parameterType: STRING
        step:
          parameterType: STRING
        workdir:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        summary:
          artifactType:
            schemaTitle: system.Markdown
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: STRING
  comp-reviewer:
    executorLabel: exec-reviewer
    inputDefinitions:
      parameters:
        data:
          parameterType: STRING
        run_id:
          parameterType: STRING
        settings:
          parameterType: STRING
        step:
          parameterType: STRING
        workdir:
          parameterType: STRING
  comp-trainer:
    executorLabel: exec-trainer
    inputDefinitions:
      parameters:
        data:
          parameterType: STRING
        run_id:
          parameterType: STRING
        settings:
          parameterType: STRING
        step:
          parameterType: STRING
        workdir:
          parameterType: STRING
  comp-transform:
    executorLabel: exec-transform
    inputDefinitions:
      parameters:
        data:
          parameterType: STRING
        run_id:
          parameterType: STRING
        settings:
          parameterType: STRING
        step:
          parameterType: STRING
        workdir:
          parameterType: STRING
  comp-tuner:
    executorLabel: exec-tuner
    inputDefinitions:
      parameters:
        data:
          parameterType: STRING
        run_id:
          parameterType: STRING
        settings:
          parameterType: STRING
        step:
          parameterType: STRING
        workdir:
          parameterType: STRING
  comp-verdict:
    executorLabel: exec-verdict
    inputDefinitions:
      parameters:
        outcome:
          parameterType: STRING
deploymentSpec:
  executors:
    exec-evaluator:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - evaluate
        command:
        - sh
        - -ec
        - |
          program_path=$(mktemp -d)

          printf "%s" "$0" > "$program_path/ephemeral_component.py"
          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"
        - |2+

          import kfp
          from kfp import dsl
          from kfp.dsl import *
          from typing import *

          def evaluate(
              step: str,
              run_id: str,
              data: str,
              workdir: str,
              settings: str,
              metrics: Output[Metrics],
              confusion_matrix: Output[ClassificationMetrics],
              report: Output[HTML],
          ) -> None:
              from pixelgate.pipeline.kubeflow.step import pod
              from pixelgate.pipeline.kubeflow.views import show_evaluation

              with pod(run_id, data, workdir, settings) as run:
                  show_evaluation(run, run.launch(step), metrics, confusion_matrix, report)

        image: registry.example/pixelgate:1
        resources:
          cpuRequest: 1
          memoryLimit: 4
          memoryRequest: 4
          resourceCpuRequest: '1'
          resourceMemoryLimit: 4G
          resourceMemoryRequest: 4G
    exec-example-gen:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plain
        command:
        - sh
        - -ec
        - |
          program_path=$(mktemp -d)

          printf "%s" "$0" > "$program_path/ephemeral_component.py"
          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"
        - |2+

          import kfp
          from kfp import dsl
          from kfp.dsl import *
          from typing import *

          def plain(step: str, run_id: str, data: str, workdir: str, settings: str) -> None:
              from pixelgate.pipeline.kubeflow.step import pod

              with pod(run_id, data, workdir, settings) as run:
                  run.launch(step)

        image: registry.example/pixelgate:1
        resources:
          cpuRequest: 1
          memoryLimit: 4
          memoryRequest: 4
          resourceCpuRequest: '1'
          resourceMemoryLimit: 4G
          resourceMemoryRequest: 4G
    exec-pusher:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - push
        command:
        - sh
        - -ec
        - |
          program_path=$(mktemp -d)

          printf "%s" "$0" > "$program_path/ephemeral_component.py"
          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"
        - |2+

          import kfp
          from kfp import dsl
          from kfp.dsl import *
          from typing import *

          def push(
              step: str, run_id: str, data: str, workdir: str, settings: str, summary: Output[Markdown]
          ) -> str:
              from pixelgate.pipeline.kubeflow.step import pod
              from pixelgate.pipeline.kubeflow.views import show_result

              with pod(run_id, data, workdir, settings) as run:
                  run.launch(step)
                  show_result(run.result, summary)
              return run.result.outcome

        image: registry.example/pixelgate:1
        resources:
          cpuRequest: 1
          memoryLimit: 4
          memoryRequest: 4
          resourceCpuRequest: '1'
          resourceMemoryLimit: 4G
          resourceMemoryRequest: 4G
    exec-reviewer:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plain
        command:
        - sh
        - -ec
        - |
          program_path=$(mktemp -d)

          printf "%s" "$0" > "$program_path/ephemeral_component.py"
          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"
        - |2+

          import kfp
          from kfp import dsl
          from kfp.dsl import *
          from typing import *

          def plain(step: str, run_id: str, data: str, workdir: str, settings: str) -> None:
              from pixelgate.pipeline.kubeflow.step import pod

              with pod(run_id, data, workdir, settings) as run:
                  run.launch(step)

        image: registry.example/pixelgate:1
        resources:
          cpuRequest: 1
          memoryLimit: 4
          memoryRequest: 4
          resourceCpuRequest: '1'
          resourceMemoryLimit: 4G
          resourceMemoryRequest: 4G
    exec-trainer:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plain
        command:
        - sh
        - -ec
        - |
          program_path=$(mktemp -d)

          printf "%s" "$0" > "$program_path/ephemeral_component.py"
          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"
        - |2+

          import kfp
          from kfp import dsl
          from kfp.dsl import *
          from typing import *

          def plain(step: str, run_id: str, data: str, workdir: str, settings: str) -> None:
              from pixelgate.pipeline.kubeflow.step import pod

              with pod(run_id, data, workdir, settings) as run:
                  run.launch(step)

        image: registry.example/pixelgate:1
        resources:
          accelerator:
            count: '1'
            resourceCount: '1'
            resourceType: nvidia.com/gpu
            type: nvidia.com/gpu
          cpuRequest: 4.0
          memoryLimit: 16.0
          memoryRequest: 16.0
          resourceCpuRequest: '4'
          resourceMemoryLimit: 16G
          resourceMemoryRequest: 16G
    exec-transform:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plain
        command:
        - sh
        - -ec
        - |
          program_path=$(mktemp -d)

          printf "%s" "$0" > "$program_path/ephemeral_component.py"
          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"
        - |2+

          import kfp
          from kfp import dsl
          from kfp.dsl import *
          from typing import *

          def plain(step: str, run_id: str, data: str, workdir: str, settings: str) -> None:
              from pixelgate.pipeline.kubeflow.step import pod

              with pod(run_id, data, workdir, settings) as run:
                  run.launch(step)

        image: registry.example/pixelgate:1
        resources:
          cpuRequest: 1
          memoryLimit: 4
          memoryRequest: 4
          resourceCpuRequest: '1'
          resourceMemoryLimit: 4G
          resourceMemoryRequest: 4G
    exec-tuner:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - plain
        command:
        - sh
        - -ec
        - |
          program_path=$(mktemp -d)

          printf "%s" "$0" > "$program_path/ephemeral_component.py"
          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"
        - |2+

          import kfp
          from kfp import dsl
          from kfp.dsl import *
          from typing import *

          def plain(step: str, run_id: str, data: str, workdir: str, settings: str) -> None:
              from pixelgate.pipeline.kubeflow.step import pod

              with pod(run_id, data, workdir, settings) as run:
                  run.launch(step)

        image: registry.example/pixelgate:1
        resources:
          accelerator:
            count: '1'
            resourceCount: '1'
            resourceType: nvidia.com/gpu
            type: nvidia.com/gpu
          cpuRequest: 4.0
          memoryLimit: 16.0
          memoryRequest: 16.0
          resourceCpuRequest: '4'
          resourceMemoryLimit: 16G
          resourceMemoryRequest: 16G
    exec-verdict:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - verdict
        command:
        - sh
        - -ec
        - |
          program_path=$(mktemp -d)

          printf "%s" "$0" > "$program_path/ephemeral_component.py"
          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"
        - |2+

          import kfp
          from kfp import dsl
          from kfp.dsl import *
          from typing import *

          def verdict(outcome: str) -> None:
              if outcome == "rejected":
                  raise SystemExit("Rejected: nothing was published. The Evaluator's report says why.")

        image: registry.example/pixelgate:1
        resources:
          cpuRequest: 0.1
          memoryLimit: 0.5
          memoryRequest: 0.5
          resourceCpuRequest: '0.1'
          resourceMemoryLimit: 0.5G
          resourceMemoryRequest: 0.5G
pipelineInfo:
  description: Keeps flowers fresh.
  name: pixelgate-flowers
root:
  dag:
    tasks:
      evaluator:
        cachingOptions: {}
        componentRef:
          name: comp-evaluator
        dependentTasks:
        - example-gen
        - reviewer
        - trainer
        inputs:
          parameters:
            data:
              componentInputParameter: data
            run_id:
              runtimeValue:
                constant: '{{$.pipeline_job_uuid}}'
            settings:
              runtimeValue:
                constant: '{"config": {"kubeflow": {"trainer": {"cpu": 4.0, "gpus": 1, "memory_gb": 16.0,
                  "tolerations": [{"effect": "NoSchedule", "key": "nvidia.com/gpu", "operator": "Exists"}]}},
                  "name": "flowers", "train": {"device": "gpu"}}, "image": "registry.example/pixelgate:1"}'
            step:
              runtimeValue:
                constant: Evaluator
            workdir:
              componentInputParameter: workdir
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 1
          backoffMaxDuration: 2592000s
          maxRetryCount: 2
        taskInfo:
          name: evaluator
      example-gen:
        cachingOptions: {}
        componentRef:
          name: comp-example-gen
        inputs:
          parameters:
            data:
              componentInputParameter: data
            run_id:
              runtimeValue:
                constant: '{{$.pipeline_job_uuid}}'
            settings:
              runtimeValue:
                constant: '{"config": {"kubeflow": {"trainer": {"cpu": 4.0, "gpus": 1, "memory_gb": 16.0,
                  "tolerations": [{"effect": "NoSchedule", "key": "nvidia.com/gpu", "operator": "Exists"}]}},
                  "name": "flowers", "train": {"device": "gpu"}}, "image": "registry.example/pixelgate:1"}'
            step:
              runtimeValue:
                constant: ExampleGen
            workdir:
              componentInputParameter: workdir
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 1
          backoffMaxDuration: 2592000s
          maxRetryCount: 2
        taskInfo:
          name: example-gen
      pusher:
        cachingOptions: {}
        componentRef:
          name: comp-pusher
        dependentTasks:
        - evaluator
        - trainer
        inputs:
          parameters:
            data:
              componentInputParameter: data
            run_id:
              runtimeValue:
                constant: '{{$.pipeline_job_uuid}}'
            settings:
              runtimeValue:
                constant: '{"config": {"kubeflow": {"trainer": {"cpu": 4.0, "gpus": 1, "memory_gb": 16.0,
                  "tolerations": [{"effect": "NoSchedule", "key": "nvidia.com/gpu", "operator": "Exists"}]}},
                  "name": "flowers", "train": {"device": "gpu"}}, "image": "registry.example/pixelgate:1"}'
            step:
              runtimeValue:
                constant: Pusher
            workdir:
              componentInputParameter: workdir
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 1
          backoffMaxDuration: 2592000s
          maxRetryCount: 2
        taskInfo:
          name: pusher
      reviewer:
        cachingOptions: {}
        componentRef:
          name: comp-reviewer
        dependentTasks:
        - example-gen
        inputs:
          parameters:
            data:
              componentInputParameter: data
            run_id:
              runtimeValue:
                constant: '{{$.pipeline_job_uuid}}'
            settings:
              runtimeValue:
                constant: '{"config": {"kubeflow": {"trainer": {"cpu": 4.0, "gpus": 1, "memory_gb": 16.0,
                  "tolerations": [{"effect": "NoSchedule", "key": "nvidia.com/gpu", "operator": "Exists"}]}},
                  "name": "flowers", "train": {"device": "gpu"}}, "image": "registry.example/pixelgate:1"}'
            step:
              runtimeValue:
                constant: Reviewer
            workdir:
              componentInputParameter: workdir
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 1
          backoffMaxDuration: 2592000s
          maxRetryCount: 2
        taskInfo:
          name: reviewer
      trainer:
        cachingOptions: {}
        componentRef:
          name: comp-trainer
        dependentTasks:
        - example-gen
        - transform
        - tuner
        inputs:
          parameters:
            data:
              componentInputParameter: data
            run_id:
              runtimeValue:
                constant: '{{$.pipeline_job_uuid}}'
            settings:
              runtimeValue:
                constant: '{"config": {"kubeflow": {"trainer": {"cpu": 4.0, "gpus": 1, "memory_gb": 16.0,
                  "tolerations": [{"effect": "NoSchedule", "key": "nvidia.com/gpu", "operator": "Exists"}]}},
                  "name": "flowers", "train": {"device": "gpu"}}, "image": "registry.example/pixelgate:1"}'
            step:
              runtimeValue:
                constant: Trainer
            workdir:
              componentInputParameter: workdir
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 1
          backoffMaxDuration: 2592000s
          maxRetryCount: 2
        taskInfo:
          name: trainer
      transform:
        cachingOptions: {}
        componentRef:
          name: comp-transform
        dependentTasks:
        - example-gen
        - reviewer
        inputs:
          parameters:
            data:
              componentInputParameter: data
            run_id:
              runtimeValue:
                constant: '{{$.pipeline_job_uuid}}'
            settings:
              runtimeValue:
                constant: '{"config": {"kubeflow": {"trainer": {"cpu": 4.0, "gpus": 1, "memory_gb": 16.0,
                  "tolerations": [{"effect": "NoSchedule", "key": "nvidia.com/gpu", "operator": "Exists"}]}},
                  "name": "flowers", "train": {"device": "gpu"}}, "image": "registry.example/pixelgate:1"}'
            step:
              runtimeValue:
                constant: Transform
            workdir:
              componentInputParameter: workdir
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 1
          backoffMaxDuration: 2592000s
          maxRetryCount: 2
        taskInfo:
          name: transform
      tuner:
        cachingOptions: {}
        componentRef:
          name: comp-tuner
        dependentTasks:
        - example-gen
        - transform
        inputs:
          parameters:
            data:
              componentInputParameter: data
            run_id:
              runtimeValue:
                constant: '{{$.pipeline_job_uuid}}'
            settings:
              runtimeValue:
                constant: '{"config": {"kubeflow": {"trainer": {"cpu": 4.0, "gpus": 1, "memory_gb": 16.0,
                  "tolerations": [{"effect": "NoSchedule", "key": "nvidia.com/gpu", "operator": "Exists"}]}},
                  "name": "flowers", "train": {"device": "gpu"}}, "image": "registry.example/pixelgate:1"}'
            step:
              runtimeValue:
                constant: Tuner
            workdir:
              componentInputParameter: workdir
        retryPolicy:
          backoffDuration: 30s
          backoffFactor: 1
          backoffMaxDuration: 2592000s
          maxRetryCount: 2
        taskInfo:
          name: tuner
      verdict:
        cachingOptions: {}
        componentRef:
          name: comp-verdict
        dependentTasks:
        - pusher
        inputs:
          parameters:
            outcome:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: pusher
        taskInfo:
          name: verdict
  inputDefinitions:
    parameters:
      data:
        defaultValue: /mnt/pixelgate/data/flowers
        isOptional: true
        parameterType: STRING
      workdir:
        defaultValue: /mnt/pixelgate/work
        isOptional: true
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.13.0
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-evaluator:
          pvcMount:
          - constant: pixelgate
            mountPath: /mnt/pixelgate
          secretAsEnv:
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_PASSWORD
              secretKey: password
            secretName: pixelgate-mysql
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_USER
              secretKey: user
            secretName: pixelgate-mysql
        exec-example-gen:
          pvcMount:
          - constant: pixelgate
            mountPath: /mnt/pixelgate
          secretAsEnv:
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_PASSWORD
              secretKey: password
            secretName: pixelgate-mysql
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_USER
              secretKey: user
            secretName: pixelgate-mysql
        exec-pusher:
          pvcMount:
          - constant: pixelgate
            mountPath: /mnt/pixelgate
          secretAsEnv:
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_PASSWORD
              secretKey: password
            secretName: pixelgate-mysql
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_USER
              secretKey: user
            secretName: pixelgate-mysql
        exec-reviewer:
          pvcMount:
          - constant: pixelgate
            mountPath: /mnt/pixelgate
          secretAsEnv:
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_PASSWORD
              secretKey: password
            secretName: pixelgate-mysql
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_USER
              secretKey: user
            secretName: pixelgate-mysql
        exec-trainer:
          pvcMount:
          - constant: pixelgate
            mountPath: /mnt/pixelgate
          secretAsEnv:
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_PASSWORD
              secretKey: password
            secretName: pixelgate-mysql
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_USER
              secretKey: user
            secretName: pixelgate-mysql
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
        exec-transform:
          pvcMount:
          - constant: pixelgate
            mountPath: /mnt/pixelgate
          secretAsEnv:
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_PASSWORD
              secretKey: password
            secretName: pixelgate-mysql
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_USER
              secretKey: user
            secretName: pixelgate-mysql
        exec-tuner:
          pvcMount:
          - constant: pixelgate
            mountPath: /mnt/pixelgate
          secretAsEnv:
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_PASSWORD
              secretKey: password
            secretName: pixelgate-mysql
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_USER
              secretKey: user
            secretName: pixelgate-mysql
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
        exec-verdict:
          pvcMount:
          - constant: pixelgate
            mountPath: /mnt/pixelgate
          secretAsEnv:
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_PASSWORD
              secretKey: password
            secretName: pixelgate-mysql
          - keyToEnv:
            - envVar: PIXELGATE_MYSQL_USER
              secretKey: user
            secretName: pixelgate-mysql
