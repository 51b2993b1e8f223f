from revimp.workflow.supervisor import run_script

run_script("revimp.workflow.reporting:report")
